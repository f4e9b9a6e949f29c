"""The index in an OpenSearch cluster, which all machines share. docs/opensearch.md is its manual."""
