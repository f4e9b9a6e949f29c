"""The order of the pages that match. docs/reference/ranking.md explains it."""
