"""What to fetch next: the queued SiteUrl rows, and the passes that work through them."""
