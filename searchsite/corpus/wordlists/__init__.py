"""The dictionary, and each word's best pages."""
