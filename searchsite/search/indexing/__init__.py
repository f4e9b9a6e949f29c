"""From stored pages to index entries, kept in step with the change log."""
