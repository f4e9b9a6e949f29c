"""The default back end: tantivy, in the home folder."""
