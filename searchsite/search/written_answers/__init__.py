"""Answers that a language model writes from the passages of a search. See docs/reference/models.md."""
