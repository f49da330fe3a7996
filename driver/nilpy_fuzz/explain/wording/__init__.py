"""The parts of a title: the code that it is about, and the conditions under which that fails."""
