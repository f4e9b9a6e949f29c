"""The order of the pages that match. docs/ranking.md explains it."""
