"""Several crawls at once: their one queue in Redis, which may be lost."""
