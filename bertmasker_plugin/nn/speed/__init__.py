"""Faster ways to run an encoder, with the same results."""
