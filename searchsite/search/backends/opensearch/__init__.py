"""The index in an OpenSearch cluster, which all machines share. See docs/reference/operations.md."""
