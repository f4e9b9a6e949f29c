from crawler.items import Visit
from crawler.runtime.component import Component
from crawler.runtime.run import feeder_of
from searchsite.corpus.states import State
from searchsite.text.analysis.counting import tally


class CountPipeline(Component):
    """Counts the matches of each word, and of the dictionary's phrases."""

    def process_item(self, item: Visit) -> Visit:
        outcome, dictionary = item.outcome, feeder_of(self.crawler).frontier.dictionary
        if outcome.state == State.INDEXED and outcome.document and dictionary:
            outcome.tally, outcome.dictionary_stamp = tally(outcome.document, dictionary.phrases), dictionary.stamp
        return item
