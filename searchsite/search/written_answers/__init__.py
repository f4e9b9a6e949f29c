"""Answers that a language model writes from the passages of a search. See docs/written-answers.md."""
