"""A file for each format that reviews come in."""
