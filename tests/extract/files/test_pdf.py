import random

import pytest

from searchsite.extract.files.pdf import convert
from searchsite.text.documents import layout
from tests.extract.files.making import line, pdf, read, stream
from tests.extract.files.samples import sample


def prose(y, opening="Otters"):
    return line(f"{opening} swim in the river all day, and", y) + line("sleep on its bank at night.", y - 12)


def outline(document):
    return [(block.kind, block.text.split()[0], block.anchor) for block in document.blocks if block.main]


def test_a_pdf_from_libreoffice_has_its_title_headings_and_links():
    document = read(sample("plan.pdf"))
    assert (document.kind, document.title, document.author) == ("pdf", "Moving the café", "Facilities")
    assert [each for each in outline(document) if each[0] != "text"] == [
        ("h2", "Moving", ""),
        ("h3", "Rooms", "page=2"),
    ]
    assert [mention.text for mention in document.links["http://intranet.test/map"]] == ["the map"]


def test_the_largest_text_replaces_a_title_that_a_program_left():
    page = line("Acme Ltd", 760) + line("Rules for", 700, 24) + line("the river", 672, 24) + prose(600)
    assert read(pdf(page, title="Microsoft Word - draft3.docx")).title == "Rules for the river"


def test_a_pdf_that_opens_with_a_sentence_takes_its_files_name():
    assert read(pdf(prose(700), title="untitled"), "river_rules.pdf").title == "river rules"


def test_paragraphs_are_told_by_their_distance_and_pages_are_places():
    document = read(pdf(prose(700) + prose(660, "Minks"), prose(700, "Voles")))
    assert outline(document) == [("text", "Otters", ""), ("text", "Minks", ""), ("text", "Voles", "page=2")]
    assert document.blocks[0].text == "Otters swim in the river all day, and sleep on its bank at night."


def test_a_bookmark_makes_a_heading_of_a_line_in_ordinary_type():
    pages = prose(700), line("2.1 Feeding", 712) + prose(700)
    assert outline(read(pdf(*pages, bookmarks=[("Feeding", 1)])))[1:] == [
        ("h2", "2.1", "page=2"),
        ("text", "Otters", ""),
    ]


def test_running_heads_are_no_main_text():
    pages = [line(f"River rules, page {n}", 770) + prose(700 - 20 * n) for n in range(1, 5)]
    assert [block.text for block in read(pdf(*pages)).blocks if not block.main] == [
        f"River rules, page {n}" for n in range(1, 5)
    ]


def aside(document):
    return [block.text for block in document.blocks if not block.main]


def rows(document):
    boxes = layout.parse(document.layout, len(document.blocks)).descendants()
    return [
        [" ".join(document.blocks[index].text for index in cell.indexes()) for cell in row.parts()]
        for row in boxes
        if row.name == "tr"
    ]


def test_a_report_from_libreoffice_reads_as_it_looks():
    document = read(sample("report.pdf"))
    text = document.main_text()
    assert (document.title, document.tags) == ("River report", ["otters", "annual report"])
    assert sorted(aside(document)) == ["Count them again", "Page 1", "Page 2", "Page 3", *["River Trust"] * 3]
    assert "secret" not in text
    assert (
        "among the reeds. Two minks follow the otter down to the sea and come back before the winter sets in." in text
    )
    assert text.index("Two minks") < text.index("Three voles") < text.index("Four herons") < text.index("Role")
    assert rows(document) == [["Role", "Read", "Notes"], ["Guest", "yes", ""], ["Auditor", "", "Only in spring"]]
    assert "السلام عليكم، لا إله في العالم 2024 (مرحبا) Orbweave Search الأول." in text
    assert "The word שָׁלוֹם עולם is Hebrew." in text


def test_headers_of_several_lines_and_those_that_name_the_chapter_are_no_main_text():
    pages = [
        line("River Trust", 740) + line("Internal", 728) + prose(690) + line(name, 70) + line(str(n + 10), 70, x=500)
        for n, name in enumerate(("Birds", "Fish"))
    ]
    assert aside(read(pdf(*pages))) == ["River Trust", "Internal", "Birds 10", "River Trust", "Internal", "Fish 11"]


def test_xmp_gives_the_title_and_keywords_become_tags():
    xmp = (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title><rdf:Alt>'
        '<rdf:li xml:lang="x-default">Otter census</rdf:li></rdf:Alt></dc:title></rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    )
    for packet, title in ((xmp, "Otter census"), (xmp[:150], "Older title")):
        options = {"more": [stream(packet)], "catalog": "/Metadata 5 0 R", "info": "/Keywords(river; wild life, river)"}
        document = read(pdf(prose(700), title="Older title", **options))
        assert (document.title, document.tags) == (title, ["river", "wild life"])


SECRET, BOX = line("Secret", 500), "48 496 60 14 re f "
PIXEL = "BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID e0> EI"
FULL_PICTURE = f"q 612 0 0 792 0 0 cm {PIXEL} Q "
LAYERS = {
    "more": [
        "<</Type/OCG/Name(off)>>",
        "<</Type/OCG/Name(on)>>",
        stream(SECRET, "/Subtype/Form/BBox[0 0 612 792]/OC 5 0 R"),
        stream(SECRET, "/Subtype/Form/BBox[0 0 612 792]"),
        stream(SECRET, "/Subtype/Form/BBox[0 0 10 10]"),
    ],
    "catalog": "/OCProperties<</OCGs[5 0 R 6 0 R]/D<</OFF[5 0 R]>>>>",
    "resources": "/Properties<</Off 5 0 R/On 6 0 R>>/XObject<</Layer 7 0 R/Form 8 0 R/Small 9 0 R>>"
    "/ExtGState<</Clear<</ca 0>>/Half<</ca 0.5>>/Marker<</BM/Multiply>>>>",
    "each_page": "/CropBox[0 100 612 792]",
}
HIDDEN = {
    "in a layer": f"/OC /Off BDC {SECRET} EMC",
    "in a form that is a layer": "/Layer Do",
    "in a form in a layer": "/OC /Off BDC /Form Do EMC",
    "outside its form": "/Small Do",
    "cropped": line("Secret", 50),
    "off the page": line("Secret", 500, x=700),
    "clipped": f"0 0 10 10 re W n {SECRET}",
    "under a black box": SECRET + BOX,
    "under a white box": f"{SECRET} 1 g {BOX}",
    "under a box in a moved form": "q 1 0 0 1 100 0 cm /Form Do Q 148 496 60 14 re f",
    "under a thick line": f"{SECRET} 14 w 45 503 m 110 503 l S",
    "under a picture": f"{SECRET} 60 0 0 14 48 496 cm {PIXEL}",
    "but for its tails": line("gypsy", 500) + "48 499.5 60 14 re f",
    "black on black": BOX + SECRET,
    "white": f"1 g {SECRET}",
    "transparent": f"/Clear gs {SECRET}",
    "without ink": f"3 Tr {SECRET}",
    "tiny": line("Secret words", 500, size=0.5),
}
SHOWN = {
    "in a layer": f"/OC /On BDC {SECRET} EMC",
    "in a form": "/Form Do",
    "white on black": f"{BOX} 1 g {SECRET}",
    "red on green": f"0 0.5 0 rg {BOX} 1 0 0 rg {SECRET}",
    "pale": f"0.9 g {SECRET}",
    "under a veil": f"{SECRET} /Half gs {BOX}",
    "highlighted": f"{SECRET} /Marker gs 1 1 0 rg {BOX}",
    "struck out": f"{SECRET} 48 502 60 1 re f",
    "outlined": f"1 Tr {SECRET}",
    "over covered text": f"{line('Former', 500)} 1 g {BOX} 0 g {SECRET}",
    "over a white copy": f"1 g {SECRET} 0 g {SECRET}",
    "in place of another layer": f"/OC /Off BDC {line('Geheim', 500)} EMC /OC /On BDC {SECRET} EMC",
    "as a picture's text layer": f"q 60 0 0 14 48 496 cm {PIXEL} Q 3 Tr {SECRET}",
}


@pytest.mark.parametrize("drawing", HIDDEN.values(), ids=HIDDEN)
def test_text_that_a_reader_cannot_see_is_left_out(drawing):
    assert [block.text for block in read(pdf(line("Plain", 700) + drawing, **LAYERS)).blocks] == ["Plain"]


@pytest.mark.parametrize("drawing", SHOWN.values(), ids=SHOWN)
def test_text_that_only_might_be_hidden_stays(drawing):
    assert read(pdf(line("Plain", 700) + drawing, **LAYERS)).main_text().split() == ["Plain", "Secret"]


@pytest.mark.parametrize("rotation", [0, 90, 180])
def test_a_box_takes_only_the_words_under_it(rotation):
    page = line("The code is 4711, she said.", 500) + "102.5 496 23 14 re f"
    assert read(pdf(page, each_page=f"/Rotate {rotation}")).main_text() == "The code is , she said."


@pytest.mark.parametrize("page", [FULL_PICTURE + "3 Tr {}", "{}" + FULL_PICTURE], ids=["over it", "under it"])
def test_a_scans_text_layer_stays_but_for_what_is_blacked_out(page):
    assert read(pdf(page.format(line("Plain", 700) + SECRET) + BOX)).main_text() == "Plain"


def test_a_forms_values_stand_beside_their_labels_and_comments_are_no_main_text():
    fields = [
        "/FT/Tx/V(Snuffles)", "/FT/Ch/Ff 131072/Opt[[(de)(Germany)][(fr)(France)]]/V(fr)",
        "/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 5 0 R>>>>", "/FT/Tx/Ff 8192/V(password)", "/FT/Tx/F 2/V(hidden)",
    ]  # fmt: skip
    widgets = [
        f"<</Subtype/Widget/T(f{n}){keys}/Rect[90 {695 - 60 * n} 300 {712 - 60 * n}]>>" for n, keys in enumerate(fields)
    ]
    notes = [
        "<</Subtype/Text/Contents(Ask <Ann>)/Rect[400 700 420 720]>>",
        "<</Subtype/Text/Contents(hidden)/F 32/Rect[400 600 420 620]>>",
        "<</Subtype/Square/IC[0 0 0]/Rect[45 290 110 315]>>",
    ]
    page = "".join(line(label, 700 - 60 * n) for n, label in enumerate(("Name:", "Land:", "Tame:"))) + line(
        "Secret", 300
    )
    numbers = " ".join(f"{6 + n} 0 R" for n in range(len(widgets)))
    options = {"catalog": f"/AcroForm<</Fields[{numbers}]>>", "each_page": f"/Annots[{numbers} {' '.join(notes)}]"}
    document = read(pdf(page, more=[stream("", "/BBox[0 0 1 1]"), *widgets], **options))
    assert " ".join(document.main_text().split()) == "Name: Snuffles Land: France Tame: ☑"
    assert aside(document) == ["Ask <Ann>"]


@pytest.mark.parametrize(
    ("start", "rest", "whole"),
    [
        ("harpsi-", "chord", "harpsichord"),
        ("lynx-", "tailed", "lynx-tailed"),
        ("some-", "thing", "something"),
        ("Anglo-", "Saxon", "Anglo-Saxon"),
        ("COVID-", "19", "COVID-19"),
        ("state-of-the-", "art", "state-of-the-art"),
        ("pre-", "and post-war", "pre- and post-war"),
        ("Zorb-", "flux and Zorbflux", "Zorbflux and"),
        ("re-", "sign and re-sign", "re-sign and"),
    ],
)
def test_a_hyphen_at_a_lines_end_stays_only_in_a_compound(start, rest, whole):
    first, second = line(f"We have the {start}", 700), line(f"{rest} today.", 688)
    assert whole in read(pdf(first + second)).main_text()
    assert whole.split()[0] in read(pdf(first, second)).main_text().split()


@pytest.mark.parametrize(
    "page",
    [
        r"BT /F 10 Tf 50 700 Td [(caf) -110 (\302) 443 (e na) 28 (\310) 305 (\365ve)] TJ ET",
        r"BT /F 10 Tf 50 700 Td [(cafe) 443 (\302) -110 ( na\365) 305 (\310) 28 (ve)] TJ ET",
        line(r"cafe na\365ve", 700) + line("and so on", 688) + line(r"\302", 700, x=64.5) + line(r"\310", 700, x=83),
    ],
    ids=["before", "after", "later"],
)
def test_accents_that_are_drawn_apart_join_their_letters(page):
    assert read(pdf(page)).main_text().startswith("café naïve")


def test_spaced_letters_are_a_word_and_a_footnotes_mark_is_no_digit():
    page = "BT /F 10 Tf 50 700 Td [(R)-300(I)-300(V)-300(E)-300(R)-700(M)-300(A)-300(P)] TJ ET"
    page += " BT /F 10 Tf 50 650 Td (It has 300) Tj /F 6 Tf 4 Ts (1) Tj /F 10 Tf 0 Ts ( otters, x y z ^ ~a.) Tj ET"
    assert read(pdf(page)).main_text().split() == "RIVER MAP It has 300¹ otters, x y z ^ ~a.".split()


@pytest.mark.parametrize("text", ["שלום עולם, 1,250.50 (Linux Mint 21) סוף.", "The words مرحبا بالعالم are Arabic."])
def test_right_to_left_text_is_stored_in_the_order_of_reading(text):
    drawn = {"ש": ".ףוס (Linux Mint 21) 1,250.50 ,םלוע םולש", "T": f"The words {'مرحبا بالعالم'[::-1]} are Arabic."}[
        text[0]
    ]
    codes = {letter: f"{number:02x}" for number, letter in enumerate(set(drawn), 65)}
    pairs = " ".join(f"<{code}> <{ord(letter):04x}>" for letter, code in codes.items())
    table = f"1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"
    page = f"BT /F 10 Tf 50 700 Td <{''.join(map(codes.get, drawn))}> Tj ET"
    assert read(pdf(page, more=[stream(table)], font="/Courier/ToUnicode 5 0 R")).main_text() == text


@pytest.mark.parametrize("seed", range(12))
def test_columns_are_read_in_order_however_the_file_draws_them(seed):
    dice = random.Random(seed)
    count, length, offset = dice.choice((2, 3)), dice.randint(3, 20), dice.choice((0, 0, 5))
    wide = "this line runs across the whole page, from its left margin all the way to the one on the right, and so ends"
    lines = [(f"first {wide}", 700, 50)]
    for column in range(count):
        words = (" ".join(dice.choices(("otter", "swims", "river", "in the"), k=4)) for _ in range(length))
        lines += [
            (f"{text} c{column}r{n}", 670 - 12 * n - offset * column, 50 + 170 * column) for n, text in enumerate(words)
        ]
    lines.append((f"last {wide}", 380, 50))
    order = (lines, sorted(lines, key=lambda each: -each[1]), dice.sample(lines, len(lines)))[seed % 3]
    document = read(pdf("".join(line(text, y, x=x) for text, y, x in order)))
    assert document.main_text().split() == " ".join(text for text, _, _ in lines).split()
    assert not rows(document)


TABLE = [["Role", "May read", "Fee"], ["Guest user", "yes", ""], ["Auditor", "", "12.50"], ["Owner", "yes", "7"]]
LEVEL = [f"45 {712 - 20 * n} m 345 {712 - 20 * n} l S " for n in range(5)]
UPRIGHT = [f"{45 + 100 * n} 712 m {45 + 100 * n} 632 l S " for n in range(4)]
RULES = {
    "none": "",
    "a grid": "".join(LEVEL + UPRIGHT),
    "inner ones": "".join(LEVEL[1:-1] + UPRIGHT[1:-1]),
    "level ones": "".join(LEVEL),
    "under the header": "".join(LEVEL[:2] + LEVEL[-1:] + UPRIGHT),
    "boxes": "".join(f"{45 + 100 * x} {692 - 20 * y} 100 20 re S " for x in range(3) for y in range(4)),
}


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
def test_a_table_has_its_rows_and_empty_cells(rules, by_column):
    places = sorted(((y, x) for y in range(4) for x in range(3)), key=lambda place: place[by_column])
    cells = "".join(line(TABLE[y][x], 698 - 20 * y, x=50 + 100 * x) for y, x in places)
    document = read(pdf(prose(740) + cells + rules + prose(615, "Minks")))
    assert rows(document) == TABLE
    assert "th(" in document.layout


def test_a_list_is_no_table():
    items = (line(f"{n}.", 700 - 14 * n) + line("Feed the otters", 700 - 14 * n, x=80) for n in range(1, 5))
    assert not rows(read(pdf("".join(items))))


def test_any_drawing_is_read():
    dice = random.Random(1)
    numbers = (0, 0, 1, -1, 0.001, 12, 300, 700, 10**9)
    steps = (
        "{} {} {} {} re f", "{} {} {} {} re S", "{} {} m {} {} l S", "{} {} {} {} re W n", "{} 0 0 {} {} {} cm", "1 g",
        "BT /F {} Tf {} {} Td (a b c- \\302e 12) Tj ET", "BT /F 9 Tf {} {} {} {} 90 400 Tm (Otter swims) Tj ET", "3 Tr",
        "/Form Do", "/Layer Do", PIXEL, "Q q", RULES["a grid"], prose(680),
    )  # fmt: skip
    for _ in range(150):
        page = " ".join(step.format(*dice.choices(numbers, k=4)) for step in dice.choices(steps, k=8))
        assert convert(pdf(page, **LAYERS), {}).html.startswith("<section>")
