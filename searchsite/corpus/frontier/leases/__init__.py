"""Which run fetches a queued URL, and what happens to it when that run dies."""
