from crawler.items import Visit
from crawler.runtime.component import Component
from crawler.runtime.run import feeder_of


class StorePipeline(Component):
    """Hands the visit to the frontier, which writes the page, its ranks and its leads in one transaction.

    New tickets come only out of that same exchange, so downloads cannot outrun the database.
    """

    def process_item(self, item: Visit) -> Visit:
        feeder_of(self.crawler).hand_in(item)
        return item
