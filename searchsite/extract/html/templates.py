"""Puts content where a browser would show it: declarative shadow DOM, and the parts that a server streams late."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from searchsite.extract.html.visibility import is_shown_by_script, lineage

MAX_NESTING = 10
# React sends <div hidden id="S:1"> for the place of <template id="B:1"> or "P:1".
PLACEHOLDER = re.compile(r"(.*)[BP](:\w+)")


def expand_templates(tree: LexborHTMLParser) -> None:
    templates = tree.css("template")
    _move_streamed_parts(tree, templates)
    for _ in range(MAX_NESTING):
        shown = [template for template in templates if _is_shadow_root(template) or is_shown_by_script(template)]
        if not shown:
            return
        for template in reversed(shown):  # inner hosts first, since they move with their outer host's children
            _expand(template)
        templates = tree.css("template")


def _is_shadow_root(template: LexborNode) -> bool:
    return not {"shadowrootmode", "shadowroot"}.isdisjoint(template.attributes)


def _move_streamed_parts(tree: LexborHTMLParser, templates: list[LexborNode]) -> None:
    places = {f"{match[1]}S{match[2]}": node for node in templates if (match := PLACEHOLDER.fullmatch(node.id or ""))}
    if not places:
        return
    for part in tree.css("body > [hidden][id]"):
        place = places.pop(part.id or "", None)
        if place is None or any(outer.mem_id == part.mem_id for outer in lineage(place)):
            continue
        _remove_fallback(place)
        for child in list(part.iter(include_text=True)):
            place.insert_before(child, move=True)


def _remove_fallback(place: LexborNode) -> None:
    """The "Loading…" between a placeholder and the comment <!--/$-->."""
    if "B:" not in (place.id or ""):
        return
    fallback, node = [], place.next
    while node is not None and not node.is_comment_node:
        fallback.append(node)
        node = node.next
    if node is not None and node.comment_content == "/$":
        for each in fallback:
            each.decompose(recursive=False)


def _expand(template: LexborNode) -> None:
    host, markup = template.parent, template.html or ""
    assert host is not None
    slotted: dict[str, list[LexborNode]] = {}
    for child in host.iter(include_text=True) if "<slot" in markup else ():
        if child.mem_id != template.mem_id:
            name = child.attributes.get("slot") if child.is_element_node else ""
            slotted.setdefault(name or "", []).append(child)
    template.insert_before(template.parser.create_node("div"))
    shadow = template.prev
    assert shadow is not None
    # The parser keeps a template's content out of the tree, so it is parsed again.
    shadow.inner_html = markup[markup.index(">") + 1 : -len("</template>")]
    for slot in shadow.css("slot") if slotted else ():
        assigned = slotted.pop(slot.attributes.get("name") or "", [])
        if any(child.is_element_node or child.text(strip=True) for child in assigned):
            for child in assigned:
                slot.insert_before(child, move=True)
            slot.decompose(recursive=False)
    template.decompose(recursive=False)
