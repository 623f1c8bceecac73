"""Registered AllenNLP models."""
