"""Each word's stored best pages: reading them, and refilling them from the index."""
