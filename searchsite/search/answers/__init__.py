"""The sentences or the row that answer a question. docs/reference/ranking.md says when one is shown."""
