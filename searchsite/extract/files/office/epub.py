"""What a reader sees of an EPUB."""

import re
from collections.abc import Iterator
from contextlib import suppress

from cssselect import GenericTranslator, SelectorError, parse, parser
from cssselect.xpath import XPathExpr
from lxml import etree

from searchsite.extract.files.office.anydoc_html import Visible
from searchsite.extract.files.office.archive import Archive, Element, attribute, beside, remove

# Comments, and the rules for print or for certain devices.
NOT_FOR_EVERY_READER = re.compile(r"/\*.*?\*/|@[^{};]*(?:;|\{(?:[^{}]|\{[^{}]*\})*\})", re.DOTALL)
SETTING = re.compile(r"(?<![\w-])(display|visibility)\s*:\s*([\w-]+)")


def visible(archive: Archive) -> Visible:
    """An EPUB CFI counts elements in twos: the spine is the package's third, and lists the chapters."""
    name = archive.epub_package()
    package = archive.xml(name)
    parts = {item.get("id"): beside(name, item.get("href", "")) for item in package.iter("{*}item")}
    chapters = [parts.get(entry.get("idref"), "") for entry in package.iter("{*}itemref")]
    for chapter in chapters:
        root = archive.mended(chapter)
        css = "".join(_style_sheets(archive, chapter, root))
        if _hidden_in(root, css):  # else anydoc gets it as it is, and copes better with careless HTML
            remove(_hidden_in(archive.edit(chapter), css))
    places = {chapter: f"epubcfi(/6/{2 * number}!/4)" for number, chapter in enumerate(chapters, 1)}
    return Visible(archive.saved(), places=lambda heading: places.get(heading.last_anchor.partition("#")[0], ""))


def _style_sheets(archive: Archive, chapter: str, root: Element) -> Iterator[str]:
    for each in root.iter("{*}link", "{*}style"):
        if each.get("rel") == "stylesheet":
            yield archive.read(beside(chapter, each.get("href", ""))).decode(errors="replace")
        yield each.text or ""


def _hidden_in(root: Element, css: str) -> list[Element]:
    """anydoc knows only `display`, and only by a tag or a class. A hidden footnote is a click away."""
    settings: dict[Element, dict[str, str]] = {each: {"display": "none"} for each in root.iterfind(".//*[@hidden]")}
    for _, selector, declared in sorted(_rules(css), key=lambda rule: rule[0]):
        for element in selector(root):
            settings.setdefault(element, {}).update(declared)
    for element in root.iterfind(".//*[@style]"):
        settings.setdefault(element, {}).update(SETTING.findall(element.get("style")))
    hidden = (each for each, own in settings.items() if not {"none", "hidden"}.isdisjoint(own.values()))
    return [each for each in hidden if "note" not in attribute(each, "type")]


def _rules(css: str) -> Iterator[tuple[tuple[int, int, int], etree.XPath, dict[str, str]]]:
    """Those that show or hide, each with its specificity."""
    for rule in NOT_FOR_EVERY_READER.sub("", css).split("}"):
        selectors, _, declarations = rule.partition("{")
        if declared := dict(SETTING.findall(declarations)):
            with suppress(SelectorError, etree.XPathError):
                for each in parse(selectors):
                    if not each.pseudo_element and "|" not in each.canonical():
                        yield each.specificity(), etree.XPath(InAnyNamespace().selector_to_xpath(each)), declared


class InAnyNamespace(GenericTranslator):
    def xpath_element(self, selector: parser.Element) -> XPathExpr:
        return XPathExpr(condition=f"local-name() = {self.xpath_literal(selector.element)}" if selector.element else "")
