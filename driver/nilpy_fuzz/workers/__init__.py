"""Runs tasks on local processes or on Dask."""
