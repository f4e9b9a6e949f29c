"""What people type or save: lists, tables, pins and synonyms."""
