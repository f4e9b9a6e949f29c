"""Each spider chooses a frontier; fetching, reading, middlewares and pipelines are the same for all."""

from searchsite.startup import ending_on_one_line, load_django

# Scrapy imports the spiders before it runs any code of ours, and they need Django's models.
with ending_on_one_line():
    load_django()
