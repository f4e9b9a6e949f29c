from crawler.items import Visit
from searchsite.config import config
from searchsite.text.analysis.counting import ranks_by_matches


class RankPipeline:
    """Counts the page's children, and works out each word's rank from them and its matches."""

    def process_item(self, item: Visit) -> Visit:
        outcome = item.outcome
        if outcome.tally and outcome.document:
            children = outcome.document.children(outcome.url)
            outcome.ranks = ranks_by_matches(outcome.tally, children, config().rank_weights)
        return item
