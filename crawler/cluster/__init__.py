"""Many machines: scrapy-redis's scheduler and dupefilter, and one pace. Redis holds nothing that may not be lost."""
