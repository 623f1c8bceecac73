"""Scores, the report and the page that `serve` shows."""
