"""Full-text search: the index, the query language, ranking, snippets and spelling."""
