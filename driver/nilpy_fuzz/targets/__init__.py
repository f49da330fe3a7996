"""The built-in targets, the user's own, and where their tools are."""
