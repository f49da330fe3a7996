"""Programs that ship with the command: known bugs, intended differences, and seeds."""
