"""The budgeted loop: what to try next, and on which worker."""
