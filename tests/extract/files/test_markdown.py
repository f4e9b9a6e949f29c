import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extract.files.making import read


def texts(markdown, name="a.md"):
    return [block.text for block in read(markdown, name).blocks]


@pytest.mark.parametrize(
    "front",
    [
        "---\n# A note\ntitle: 'Care: otters'\ndescription: >\n  On\n  grooming\nkeywords: [mustelid]\n"
        "tags:\n  - river\n  - bank\nauthors:\n  - name: Ada\ndate: 2024-05-06\nversion: 1.10\n---\n",
        '+++\ntitle = "Care: otters"\ndescription = "On grooming"\nkeywords = ["mustelid"]\ntags = ["river", "bank"]\n'
        'author = "Ada"\ndate = 2024-05-06\nversion = 1.10\n+++\n',
        "---\r\ntitle: Care: otters\r\ndescription: On grooming\r\nkeywords: mustelid\r\ntags: [river, bank]\r\n"
        "author: Ada\r\ndate: 2024-05-06\r\nversion: 1.10\r\n---\r\n",
    ],
    ids=["YAML", "TOML", "broken YAML"],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_front_matter(front, line_end):
    document = read(line_end.join(f"{front}Clams.".splitlines()), "a.md")
    assert (document.title, document.description, document.author) == ("Care: otters", "On grooming", "Ada")
    assert (document.tags, document.version, str(document.published.date())) == (
        ["river", "bank"],
        "1.10",
        "2024-05-06",
    )
    assert ({"mustelid", "river"} <= set(document.keywords), document.main_text()) == (True, "Clams.")


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize("mark", ["{#food}", "{: #food .wide }", r"\{#food}", "{/* #food */}"])
def test_a_heading_may_name_its_id(mark, name):
    assert read(f"## Feeding {mark}", name).blocks[0][1:3] == ("Feeding", "food")


@pytest.mark.parametrize(
    "box",
    [
        '!!! tip "Winter"\n\n    Feed **twice**.',
        '???+ note inline "Winter"\n    Feed **twice**.',
        '=== "Winter"\n\n\n    Feed **twice**.',
        '- \n  === "Winter"\n\n      Feed **twice**.',
        ":::tip Winter\nFeed **twice**.\n:::",
        ":::tip[Winter]\n\nFeed **twice**.\n\n:::",
        "::::{tab-set}\n:::{tab-item} Winter\n:sync: w\nFeed **twice**.\n:::\n::::",
        "```{admonition} Winter\n:class: tip\nFeed **twice**.\n```",
        "> [!WINTER]\n> Feed **twice**.",
        '{% tab title="Winter" %}\nFeed **twice**.\n{% endtab %}',
        '<Tabs values={[\n{a: "}>"},\n\n]}>\n'
        '  <TabItem value="w" label="Winter">\n    Feed **twice**.\n  </TabItem>\n</Tabs>',
    ],
)
def test_a_box_or_a_tab_has_its_label_and_markdown_inside(box):
    blocks = read(f"Before.\n\n{box}\n\nAfter.", "a.md").blocks
    assert [block.text for block in blocks] == ["Before.", "Winter", "Feed twice.", "After."]
    assert blocks[1].kind == "caption"


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    "comment",
    ["<!-- a\n\nb -->", "{/* it's\n\n} b */}", "%%\na\n\nb\n%%", "[//]: # (a)", "{% comment %}\na\n{% endcomment %}"],
)
def test_comments_are_hidden(comment, name):
    assert texts(f"One {{/* a */}}<!-- b -->%%c d%% two\n\n{comment}\n\nThree", name)[1:] == ["Three"]
    assert texts("One {/* a */}<!-- b --> %%c d%% two", name) == ["One two"]


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("- [x] Bail\n- [ ] Row", ["☑ Bail", "☐ Row"]),
        (r"If $\frac{a}{2}$ or \(x^{2}\).", ["If a/2 or x^2."]),
        ("$$\n\\pi\n$$\n\n```math\n\\alpha\n```", ["π", "α"]),
        (r"$5 or $10, $5-$10, $HOME/$USER \(so\) \[1\]", ["$5 or $10, $5-$10, $HOME/$USER (so) [1]"]),
        ("[[1]](/a) [[1, 2]] [[ -f a ]] 5%% or 6%%", ["[1] [[1, 2]] [[ -f a ]] 5%% or 6%%"]),
        ("Title\n===\n\n!!! Mind the step, please.", ["Title", "!!! Mind the step, please."]),
        ("```\nimport A from './a'\n:::tip\n```\n\n    {/* a */}", ["import A from './a'\n:::tip", "{/* a */}"]),
        ("An otter[^1]\n\n[^1]: Rarely.\n\n[TOC]", ["An otter[1]", "Rarely."]),
    ],
)
def test_what_a_reader_sees(markdown, expected):
    assert texts(markdown) == expected


def test_wiki_links_lead_to_files():
    document = read("See [[River otters]], [[care#Wet fur|fur]].![[map.png]]", "a.md")
    assert document.main_text() == "See River otters, fur."
    assert [url.rpartition("/")[2] for url in document.links] == ["River%20otters.md", "care.md", "map.png"]


def test_mdx_is_read_without_its_code():
    document = read(
        "import A from './a';\nexport const B = () => {\n\n  return <b>code</b>;\n};\n\n# Otters\n\n"
        '<Card title="Food" href="/food" style={{a: 1}} />\n\nThey <A on={x > 1}>swim</A>{" "}fast{props.a}.\n\n'
        "<div style={{a: 'b'}}>\n  **Wet**\n</div>\n\nimport duties are high, a < b",
        "a.mdx",
    )
    assert document.main_text() == "Otters\nFood\nThey swim fast.\nWet\nimport duties are high, a < b"
    assert list(document.links) == ["http://intranet.test/food"]


PIECES = st.sampled_from(
    '\n~\n\n~    ~> ~- ~!!! tip~=== "a"~:::~:::a~:b: c~{/*~*/}~%%~<A~/>~<div>~{~}~$~$$~\\frac~\\(~\\)~[[~]]'
    "~a~# ~```~{note}"
    "~import A from './a'~\\begin{align}~\\end{align}~<!--~-->~[~](a)~[!a]".split("~")
)


@given(st.lists(PIECES, max_size=25).map("".join), st.sampled_from(["a.md", "a.mdx"]))
def test_any_text_is_read_and_what_comes_first_is_kept(markdown, name):
    assert texts(f"# Otters\n\n{markdown}", name)[0] == "Otters"
