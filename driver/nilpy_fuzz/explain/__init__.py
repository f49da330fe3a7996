"""Says what a failure needs in order to show, and whether its cause is known."""
