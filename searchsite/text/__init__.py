"""URLs, tokens and word lists: plain Python, with no Django and no Scrapy."""
