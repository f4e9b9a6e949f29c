"""Several crawls at once: each host's shared pace, and scrapy-redis. Redis holds nothing that may not be lost."""
