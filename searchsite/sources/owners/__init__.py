"""Owners' files: their format, and their import."""
