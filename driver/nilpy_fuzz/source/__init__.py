"""A program's files, their syntax and scopes, and edits to them. Starts no process."""
