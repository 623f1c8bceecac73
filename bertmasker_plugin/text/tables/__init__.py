"""Users' files as rows of named cells, whatever their format."""
