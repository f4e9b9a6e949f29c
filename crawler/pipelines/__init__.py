"""Count a page's words, rank them, store it."""
