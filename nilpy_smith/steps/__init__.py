"""Steps: the statements and scenarios that a program and its blocks are made of."""
