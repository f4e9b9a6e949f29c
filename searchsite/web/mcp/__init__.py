"""The Model Context Protocol, by which assistants search and read."""
