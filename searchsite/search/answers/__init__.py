"""The sentences or the row that answer a question. docs/answers.md says how they are chosen."""
