"""Stored pages, read from the database for whichever stage of a search needs their text."""
