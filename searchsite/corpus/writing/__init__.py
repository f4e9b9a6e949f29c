"""The one path by which documents are stored and removed."""
