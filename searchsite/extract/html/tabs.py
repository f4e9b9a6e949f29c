"""Puts each tab's label above its panel. Pages list all the labels first, which leaves every panel without its name."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

TABS = "[role=tab], .tabbed-labels > label, [data-toggle=tab], [data-bs-toggle=tab]"
PANELS = "[role=tabpanel], .tabbed-block, .tab-pane"
TARGETS = ("aria-controls", "data-bs-target", "data-target", "href")
LONGEST_LABEL = 100
MOST_TABS = 50


def label_panels(tree: LexborHTMLParser) -> None:
    panels = {panel.mem_id for panel in tree.css(PANELS)}
    # The tabs that wait for their panels, by the panel that they stand in: tabs nest.
    waiting: dict[int, list[LexborNode]] = {}
    has_begun: set[int] = set()
    for node in {node.mem_id: node for node in tree.css(f"{TABS}, {PANELS}")}.values() if panels else ():
        around = node.parent
        while around is not None and around.mem_id not in panels:
            around = around.parent
        tabs = waiting.setdefault(level := around.mem_id if around is not None else 0, [])
        if node.mem_id in panels:
            has_begun.add(level)
            if (tab := _take_tab_of(node, tabs)) is not None:
                _move_label(tree, tab, node)
            continue
        if level in has_begun:  # another set of tabs starts
            has_begun.remove(level)
            tabs.clear()
        tabs.append(node)


def _take_tab_of(panel: LexborNode, tabs: list[LexborNode]) -> LexborNode | None:
    """The tab that names it, or that it names. Without names it is the next in order, or else the selected one: some
    pages hold only that one's panel."""
    own_name, label = panel.id, panel.attributes.get("aria-labelledby")
    for place, tab in enumerate(tabs[:MOST_TABS]):
        targets = ((tab.attributes.get(name) or "").lstrip("#") for name in TARGETS)
        if (own_name and own_name in targets) or (label and label == tab.id):
            return tabs.pop(place)
    if not tabs or any(name in tabs[0].attributes for name in TARGETS):
        return None
    is_shown = "hidden" not in panel.attributes
    selected = [place for place, tab in enumerate(tabs[:MOST_TABS]) if tab.attributes.get("aria-selected") == "true"]
    return tabs.pop(selected[0] if selected and is_shown and panel.next is None else 0)


def _move_label(tree: LexborHTMLParser, tab: LexborNode, panel: LexborNode) -> None:
    label = tab.text().strip()
    if panel.first_child is not None and 0 < len(label) <= LONGEST_LABEL and tab.css_first("h2, h3, h4, h5") is None:
        legend = tree.create_node("legend")
        legend.insert_child(label)
        panel.first_child.insert_before(legend)
        for child in list(tab.iter(include_text=True)):
            child.decompose(recursive=False)
