"""A search's results as passages, within a size."""

from datetime import date
from typing import Self

from pydantic import BaseModel, Field

from searchsite.search.answers.quoting import QuotedAnswer
from searchsite.search.results.facets import as_filter
from searchsite.search.results.listing import Result
from searchsite.search.results.stored_pages import passage_as_markdown
from searchsite.text.documents.excerpts import tokens_in
from searchsite.text.documents.markdown import escaped, escaped_line
from searchsite.text.urls.keys import is_key

TOKENS_A_RESULT = 220
MOST_RESULTS = 30
MOST_LABELS = 8
MOST_EDITIONS = 8  # of each kind: they take tokens from the text


class Passage(BaseModel):
    title: str = Field(description="The page's title.")
    section: str = Field(description="The heading that the text stands under. Empty at the top of a page.")
    link: str = Field(description="Cite this. Give it to `read` for the whole section.")
    source: str = Field(description="The source that the page belongs to.")
    text: str = Field(description="In Markdown. Empty if the page forbids quoting, or there was no room.")
    shortened: bool = Field(False, description="The text is only a few sentences of the passage.")
    pinned: bool = Field(False, description="Whoever runs this search engine chose the page for this query.")
    published: date | None = Field(None, description="If the page says.")
    labels: list[str] = Field([], description="Of a source's document: its kind, author, tags and own fields.")
    version: str = Field("", description="Of the manual that the text is from.")
    other_versions: list[str] = Field([], description="They may say otherwise. Search with version:NAME for one.")
    translations: list[str] = Field([], description="Its other languages. Search with lang:CODE for one.")

    def __str__(self) -> str:
        heading = escaped_line(" › ".join(filter(None, [self.title, self.section])))
        notes = [
            self.published and f"published {self.published}",
            escaped_line(" ".join(self.labels)),
            self.version and f"version {escaped_line(self.version)}",
            self.other_versions and f"other versions: {escaped_line(' '.join(self.other_versions))}",
            self.translations and f"translations: {escaped_line(' '.join(self.translations))}",
            self.pinned and "pinned",
            self.shortened and "excerpt",
        ]
        facts = ", ".join(note for note in [escaped_line(self.source), *notes] if note)
        return f"---\n\n**{heading}**\n<{self.link}>{facts and f' ({facts})'}\n\n{self.text}".rstrip()

    @property
    def tokens(self) -> int:
        """A client shows its model either the text or the JSON."""
        return max(tokens_in(f"{self}\n\n"), tokens_in(self.model_dump_json(exclude_defaults=True)) + 1)


class Quotation(BaseModel):
    text: str = Field(description="A page's own words, in Markdown. Check that they answer the question.")
    title: str = Field(description="The page's title.")
    link: str = Field(description="Cite this.")

    @classmethod
    def of(cls, answer: QuotedAnswer) -> Self:
        return cls(text=escaped(answer.text), title=answer.title, link=answer.link)

    def __str__(self) -> str:
        return f"Likely answer, quoted from **{escaped_line(self.title)}**\n<{self.link}>\n\n{self.text}"


def results_for(tokens: int) -> int:
    return max(1, min(tokens // TOKENS_A_RESULT, MOST_RESULTS))


def passages_within(results: list[Result], tokens: int) -> list[Passage]:
    """Each result gets its snippet first, so that the right page is likely to be named. What room is left goes to
    whole passages, the best results first. The first result is always named."""
    passages: list[Passage] = []
    for result in results:
        passage = _excerpt_of(result)
        if passage.tokens > tokens:
            if passages:
                break
            passage.text = ""
        passages.append(passage)
        tokens -= passage.tokens
    for place, (result, excerpt) in enumerate(zip(results, passages, strict=False)):
        whole = excerpt.model_copy(update={"text": passage_as_markdown(result), "shortened": result.noarchive})
        if (growth := whole.tokens - excerpt.tokens) <= tokens:
            passages[place], tokens = whole, tokens - growth
    return passages


def _excerpt_of(result: Result) -> Passage:
    return Passage(
        title=result.title,
        section=result.section,
        link=result.link,
        source=result.source,
        text=escaped(result.snippet),
        shortened=True,
        pinned=result.pinned,
        published=result.published and result.published.date(),
        labels=_labels_of(result) if is_key(result.address) else [],
        version=result.version,
        other_versions=[each.name for each in result.versions[:MOST_EDITIONS]],
        translations=list(dict.fromkeys(each.name.partition("-")[0] for each in result.translations))[:MOST_EDITIONS],
    )


def _labels_of(result: Result) -> list[str]:
    named = {"kind": [result.kind], "author": [result.author], **result.fields, "tag": result.tags}
    return [as_filter(name, value) for name, values in named.items() for value in values if value][:MOST_LABELS]
