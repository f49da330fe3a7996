"""The commit check: what a candidate build gets wrong and its baseline gets right."""
