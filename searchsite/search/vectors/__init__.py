"""Meaning: vectors of the pages' passages from a sentence model, and the pages nearest to a query."""
