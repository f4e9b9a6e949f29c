"""Where documents come from, other than a crawl."""
