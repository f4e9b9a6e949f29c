"""What the tools take and give. The descriptions are written for a model."""

from pydantic import BaseModel, Field

from searchsite.search.engine import MAX_OFFSET
from searchsite.search.query.parser import MAX_QUERY_LENGTH
from searchsite.search.results.stored_pages import FEWEST_TOKENS, MOST_TOKENS, PART_TOKENS
from searchsite.text.documents.excerpts import tokens_in
from searchsite.web.api import pages
from searchsite.web.mcp.passages import Passage, Quotation

SEARCH_TOKENS = 2000
SIZE = "About how long the answer may be. More gives more results, and more of them whole."


class Arguments(BaseModel, extra="forbid"):
    pass


class SearchArguments(Arguments):
    query: str = Field(min_length=1, max_length=MAX_QUERY_LENGTH, description="A question or words, and any filters.")
    source: str = Field("", max_length=300, description="Search only this source. `sources` lists the names.")
    max_tokens: int = Field(SEARCH_TOKENS, ge=FEWEST_TOKENS, le=MOST_TOKENS, description=SIZE)
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="How many results to skip, to see the next ones.")


class ReadArguments(Arguments):
    url: str = Field(description=pages.URL)
    section: str = Field("", description=pages.SECTION)
    part: int = Field(1, ge=1, description=pages.PART)
    max_tokens: int = Field(PART_TOKENS, ge=FEWEST_TOKENS, le=MOST_TOKENS, description=pages.MAX_TOKENS)


class LookForArguments(Arguments):
    word: str = Field(description="One word or a short phrase, as a page would spell it. No question, filter or URL.")
    max_tokens: int = Field(SEARCH_TOKENS, ge=FEWEST_TOKENS, le=MOST_TOKENS, description=SIZE)


class Found(BaseModel):
    note: str = Field(description="What was found, and what to do next.")
    total: int = Field(description="How many pages match.")
    answer: Quotation | None = Field(default=None, description="For a question, the text that is likely to answer it.")
    results: list[Passage] = Field(description="The best first.")

    def __str__(self) -> str:
        return "\n\n".join(map(str, filter(None, [self.note, self.answer, *self.results])))

    @property
    def tokens(self) -> int:
        return max(tokens_in(str(self)), tokens_in(self.model_dump_json(exclude_defaults=True)))


class Crawled(Found):
    state: str = Field(description="The crawl's: queued, running, done, stopped or failed.")
    fetched: int = Field(description="How many pages it has fetched.")
