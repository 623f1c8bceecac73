"""Users' files in and out: what a row is, which column holds what, and what is written back."""
