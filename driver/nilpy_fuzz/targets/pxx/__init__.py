"""What is true of pxx alone."""
