"""A group as a pxx maintainer would commit it: a ticket, a test, and two Makefile lines."""
