"""What a reader sees is found, and what the author hid is not. Every hidden word here starts with "secret"."""

import re
import zipfile
from io import BytesIO

import pytest

from searchsite.extract.equations import as_text
from searchsite.text.documents import layout
from tests.extract.files.making import read, with_part
from tests.extract.files.samples import sample

TEXTS, SHEETS, SLIDES = ("docx", "doc", "odt", "rtf"), ("xlsx", "xls", "ods"), ("pptx", "ppt", "odp")
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def texts(document, main=True):
    return [block.text for block in document.blocks if block.main == main]


def unpacked(name):
    body = sample(name)
    if not body.startswith(b"PK"):
        return body.replace(b"\0", b"")
    return b"".join(map((archive := zipfile.ZipFile(BytesIO(body))).read, archive.namelist()))


def edited(name, part, old, new):
    source = zipfile.ZipFile(BytesIO(sample(name))).read(part).decode()
    changed, count = re.subn(old, new, source, count=1, flags=re.DOTALL)
    assert count
    return read(with_part(sample(name), part, changed))


@pytest.mark.parametrize("suffix", TEXTS + SHEETS + SLIDES)
def test_hidden_text_is_left_out_and_margins_are_no_main_text(suffix):
    document = read(sample(f"zoo.{suffix}"))
    assert len(set(re.findall(rb"secret[a-z]{3}", unpacked(f"zoo.{suffix}")))) >= 5
    assert "secret" not in repr(document)
    assert sorted(texts(document, main=False)) == ["Ask the quokka.", "Form QX4471", "Kinkajou Holdings"]
    assert "A boxed numbat." in texts(document)
    assert layout.parse(document.layout, len(document.blocks)).parts()


@pytest.mark.parametrize("suffix", TEXTS)
def test_a_text_reads_on_around_what_is_hidden(suffix):
    document = read(sample(f"zoo.{suffix}"))
    assert texts(document)[:3] == ["The tamarin eats ripe figs.", "A gibbon shows.", "The ibis wades. [1]"]
    assert {"Mind the heron.", "A shaped okapi"} <= set(texts(document))
    assert "mealworms" in document.main_text()
    assert suffix == "doc" or "So (α+b)/2 ≤√x holds." in texts(document)  # a .doc has only a picture of it


@pytest.mark.parametrize("suffix", SHEETS)
def test_a_sheet_reads_as_it_is_shown_with_the_rows_that_a_filter_hides(suffix):
    assert texts(read(sample(f"zoo.{suffix}"))) == [
        "Feed", "Animal", "Share", "Since", "Weight", "tamarin", "35%", "3 März 2025", "1,234.50 kg", "ibis",
        "A boxed numbat.", "☑ Fed today", "Pens", "Animal", "Pen", "gibbon", "north", "okapi", "south",
    ]  # fmt: skip


@pytest.mark.parametrize(("suffix", "place"), [("pptx", "3"), ("ppt", ""), ("odp", "page3")])
def test_a_link_to_a_slide_counts_the_hidden_ones(suffix, place):
    document = read(sample(f"zoo.{suffix}"))
    assert texts(document) == [
        "The tamarin",
        "A boxed numbat.",
        "Mind the heron.",
        "The ibis",
        "A shaped okapi",
        "grazes.",
    ]
    assert document.blocks[3].anchor == place


@pytest.mark.parametrize("suffix", TEXTS + SHEETS + SLIDES)
def test_properties_give_the_author_tags_and_version(suffix):
    document = read(sample(f"zoo.{suffix}"))
    tags = ["animals feeding times"] if suffix.endswith("x") else ["animals", "feeding times"]  # as they were saved
    assert (document.author, document.tags, document.version) == ("Keepers", tags, "2.1")


def test_a_category_is_a_tag_and_a_count_of_saves_is_no_version():
    core = "<p><keywords>otters; rivers</keywords><category>Guides</category><revision>7</revision></p>"
    document = read(with_part(sample("plan.docx"), "docProps/core.xml", core))
    assert (document.tags, document.version) == (["otters", "rivers", "Guides"], "")


def run(text, settings=""):
    return f'<w:r><w:rPr>{settings}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(data):
    begin = f'<w:fldChar w:fldCharType="begin"><w:ffData>{data}</w:ffData></w:fldChar>'
    return f'<w:r>{begin}<w:fldChar w:fldCharType="end"/></w:r>'


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (run("on", '<w:vanish w:val="false"/>') + run("secret", "<w:vanish/>"), "on"),
        (f"<w:moveFrom>{run('secret')}</w:moveFrom><w:ins>{run('new')}</w:ins>", "new"),
        ("<w:r><w:t>e</w:t><w:noBreakHyphen/><w:t>mail</w:t></w:r>", "e-mail"),
        (f"<w:r><w:ruby><w:rt>{run('たぬき')}</w:rt><w:rubyBase>{run('狸')}</w:rubyBase></w:ruby></w:r>", "狸"),
        (field('<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>') + run("Fed"), "☑ Fed"),
        (f"<w:sdt><w:sdtContent>{run('typed in')}</w:sdtContent></w:sdt>", "typed in"),
        (
            '<w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml" style="visibility: hidden"><w:txbxContent>'
            f"<w:p>{run('secret')}</w:p></w:txbxContent></v:shape></w:pict></w:r>{run('beside')}",
            "beside",
        ),
    ],
)
def test_words_markup(content, shown):
    body = f"<w:document {WORD}><w:body><w:p>{content}</w:p></w:body></w:document>"
    assert texts(read(with_part(sample("plan.docx"), "word/document.xml", body))) == [shown]


def test_a_header_that_is_switched_off_is_hidden():
    document = edited(
        "zoo.docx", "word/document.xml", 'headerReference w:type="default"', 'headerReference w:type="first"'
    )
    assert texts(document, main=False) == ["Form QX4471", "Ask the quokka."]


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        ('<text:section text:display="none"><text:p>secret</text:p></text:section>', []),
        ('<text:section text:display="condition" text:is-hidden="true"><text:p>secret</text:p></text:section>', []),
        ('<text:section text:display="condition" text:condition="ooow:a"><text:p>on</text:p></text:section>', ["on"]),
        ('<text:p>secret<text:hidden-paragraph text:is-hidden="true"/></text:p>', []),
        ('<text:p>a <text:hidden-text text:is-hidden="true">secret</text:hidden-text>b</text:p>', ["a b"]),
        ('<text:p>a<text:variable-set text:display="none">secret</text:variable-set></text:p>', ["a"]),
        ("<draw:frame><draw:text-box><text:p>on the page</text:p></draw:text-box></draw:frame>", ["on the page"]),
        (
            '<office:forms><form:form><form:text form:id="c" form:current-value="Snuffles"/></form:form></office:forms>'
            '<text:p><draw:control draw:control="c"/></text:p>',
            ["Snuffles"],
        ),
    ],
)
def test_opendocuments_markup(content, shown):
    document = edited(
        "plan.odt", "content.xml", "<office:text.*</office:text>", f"<office:text>{content}</office:text>"
    )
    assert [block.text for block in document.blocks] == shown


@pytest.mark.parametrize(
    ("content", "shown"),
    [
        (r"a \v secret\u233?\'e9\v0 b", ["a b"]),
        (r"a {\deleted secret}{\revised b}", ["a b"]),
        (r"{\stylesheet{\*\cs7\v Aside;}}a {\cs7 secret}b", ["a b"]),
        (r"{\v secret{\footnote\pard\plain secret}}a", ["a"]),
        (r"{\headerf secret}{\header top}a", ["a", "top"]),
        (r"{\shp{\*\shpinst{\sp{\sn fHidden}{\sv 1}}{\shptxt\plain secret}}}a", ["a"]),
        (r"a{\pict\bin3 }}{}b", ["ab"]),
        (r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1}}}{\fldrslt}}Fed", ["☑ Fed"]),
    ],
)
def test_rtfs_markup(content, shown):
    assert [block.text for block in read(rf"{{\rtf1\ansi {content}\par}}").blocks] == shown


def test_an_epubs_hidden_elements():
    chapter = """<html xmlns="http://www.w3.org/1999/xhtml"><head><style>
        div > #key, .faint { visibility: hidden } @media print { p { display: none } } p.faint { visibility: visible }
        </style></head><body><p>Caf&eacute; &amp; bar<span hidden="">secret</span><b class="faint">secret</b></p>
        <div><p id="key">secret</p><p class="faint">Open.</p><p style="visibility:hidden">secret</p>
        </div></body></html>"""
    document = read(with_part(sample("plan.epub"), "OEBPS/sections/section0001.xhtml", chapter))
    assert texts(document)[-2:] == ["Café & bar", "Open."]
    assert "secret" not in repr(document)


@pytest.mark.parametrize(
    ("tex", "text"),
    [
        (r"x=\frac{-b\pm\sqrt{b^{2}-4ac}}{2a}", "x=(-b±√(b^2 -4ac))/2a"),
        (r"\sum_{i=1}^{n}{x_{i}}\ne\sin{\left(\theta\right)}", "∑_(i=1)^n x_i ≠ sin (θ)"),
        (r"\begin{pmatrix}1 & 0 \\ 0 & 1\end{pmatrix}", "(1 0; 0 1)"),
        (r"\text{speed}=\sqrt[3]{f''}", "speed=(f'')^(1/3)"),
    ],
)
def test_an_equation_is_a_line_of_text(tex, text):
    assert as_text(tex) == text


def test_a_page_that_a_word_file_only_encloses():
    archive = (
        "MIME-Version: 1.0\nContent-Type: text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Ot=\nters</p>"
    )
    relations = '<Relationships><Relationship Id="a" Type="x/aFChunk" Target="/word/page.mht"/></Relationships>'
    body = with_part(
        with_part(sample("plan.docx"), "word/page.mht", archive), "word/_rels/document.xml.rels", relations
    )
    assert texts(read(body))[-1] == "Otters"
