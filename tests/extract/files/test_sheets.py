import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.extract import UnreadableError
from searchsite.extract.files.office.sheets.number_formats import NumberFormat, number_format
from tests.extract.files.making import read, with_part, zipped
from tests.extract.files.samples import sample

MOMENT = 45719.5625  # 3 March 2025, at half past one


@pytest.mark.parametrize(
    ("key", "value", "shown"),
    [
        (0, 0.1 + 0.2, "0.3"), (0, 4006381333931, "4006381333931"), (1, 2.5, "3"), (2, 1.005, "1.01"),
        (3, -1234.5, "-1,235"), (7, -1234.5, "($1,234.50)"), (10, 0.35, "35.00%"), (11, 99999, "1.00E+05"),
        (12, 2.5, "2 1/2"), (13, 0.35, "7/20"), (14, MOMENT, "2025-03-03"), (15, MOMENT, "3-Mar-25"),
        (18, MOMENT, "1:30 PM"), (22, MOMENT, "2025-03-03 13:30"), (31, MOMENT, "2025-03-03"), (34, 0.5, "12:00"),
        (37, -5, "(5)"), (45, 0.001, "01:26"), (46, 1.5, "36:00:00"), (47, 0.001, "01:26.4"), (48, 12345, "12.3E+3"),
        (49, 7, "7"), (67, 0.35, "35%"),
    ],
)  # fmt: skip
def test_built_in_formats(key, value, shown):
    assert number_format(key, {}, False).number(value).strip() == shown


@pytest.mark.parametrize("key", [*range(14, 23), *range(27, 37), *range(45, 48), *range(50, 59), *range(71, 82)])
def test_no_built_in_date_or_time_reads_as_its_serial_number(key):
    assert "45719" not in number_format(key, {}, False).number(MOMENT)


@pytest.mark.parametrize(
    ("code", "value", "shown"),
    [
        ("00000", 501, "00501"), ("[<=9999999]###-####;(###) ###-####", 2125550100, "(212) 555-0100"),
        ('0.0,,"M"', 12345678, "12.3M"), ("#,##0.00 [$€-407]", 1234.5, "1,234.50 €"), ('+0;-0;"nil"', 0, "nil"),
        (";;;", 5, ""), ("[$-40C]dddd d mmmm", MOMENT, "lundi 3 mars"), ('[$-411]ggge"年"', MOMENT, "令和7年"),
        ("[h]:mm", -0.5, "-12:00"), ('General" km"', 2.5, "2.5 km"), ("0.0#", -0.001, "0.0"),
    ],
)  # fmt: skip
def test_a_workbooks_own_formats(code, value, shown):
    assert NumberFormat(code).number(value) == shown


def test_a_workbook_may_count_its_days_from_1904():
    assert number_format(14, {}, True).number(0) == "1904-01-01"


@given(
    st.lists(st.sampled_from([*'0#?.,%/;@"\\_* 18eyhmsdg[]', "E+", "AM/PM", "[h]", "[<0]", "[$-411]", "General"])),
    st.floats(),
)
def test_any_format_writes_any_number(tokens, value):
    assert len(NumberFormat("".join(tokens)).number(value)) < 10_000


@given(st.integers(-(10**12), 10**12))
def test_a_formatted_amount_keeps_its_value(cents):
    assert NumberFormat("#,##0.00").number(cents / 100) == f"{cents / 100:,.2f}"


def xlsx(rows, after=""):
    """Each row is its attributes and its cells' texts."""
    cells = ("".join(f'<c t="inlineStr"><is><t>{text}</t></is></c>' for text in texts) for _, *texts in rows)
    data = "".join(f"<row {row[0]}>{own}</row>" for row, own in zip(rows, cells, strict=True))
    sheet = f'<worksheet xmlns="urn:sheet"><sheetData>{data}</sheetData>{after}</worksheet>'
    document = read(with_part(sample("rooms.xlsx"), "xl/worksheets/sheet1.xml", sheet))
    texts = [block.text for block in document.blocks]
    return texts[1 : texts.index("Rooms")]


def test_a_filter_that_is_off_keeps_no_hidden_row():
    rows = [("", "name"), ('hidden="1"', "otter"), ('ht="0"', "stoat"), ("", "lynx")]
    assert xlsx(rows, '<autoFilter ref="A1:A4"/>') == ["name", "lynx"]
    on = '<autoFilter ref="A1:A2"><filterColumn><filters/></filterColumn></autoFilter>'
    assert xlsx(rows, on) == ["name", "otter", "lynx"]


def test_merged_cells_show_the_first_ones_text_though_its_row_is_hidden():
    rows = [('hidden="1"', "otter", "secret"), ("", "secret", "lynx")]
    assert xlsx(rows, '<mergeCells><mergeCell ref="A1:A2"/></mergeCells>') == ["otter", "lynx"]


def test_an_xlsb_is_read_like_an_xlsx():
    def record(kind, form, *values):
        data = struct.pack(f"<{form}", *(each for each in values if not isinstance(each, str)))
        data += b"".join(struct.pack("<I", len(t)) + t.encode("utf-16-le") for t in values if isinstance(t, str))
        return bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(data)]) + data

    def relations(**targets):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        rows = "".join(f'<Relationship Id="{k}" Type="{kinds}/{k}" Target="{to}"/>' for k, to in targets.items())
        return f'<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{rows}</Relationships>'

    def row(number, text, is_hidden=False):
        return record(0, "I7xB", number, 0x10 * is_hidden) + record(6, "II", 0, 0, text)

    cells = row(0, "otter") + record(5, "IId", 1, 1, MOMENT) + row(1, "filtered", True) + row(2, "secret", True)
    parts = {
        "_rels/.rels": relations(officeDocument="xl/workbook.bin"),
        "xl/workbook.bin": record(156, "II", 0, 1, "worksheet", "Pens")
        + record(156, "II", 1, 2, "worksheet", "secret"),
        "xl/_rels/workbook.bin.rels": relations(worksheet="one.bin", styles="styles.bin"),
        "xl/styles.bin": record(617, "") + record(47, "HH", 0, 0) + record(47, "HH", 0, 15),
        "xl/one.bin": cells + record(161, "4I", 0, 1, 0, 1) + record(163, "") + record(479, "H", 0, "&CZoo &P"),
    }
    blocks = read(zipped(parts), "pens.xlsb").blocks
    assert [block.text for block in blocks] == ["Pens", "otter", "3-Mar-25", "filtered", "Zoo"]


@pytest.mark.parametrize(
    "text", ["name;price\notter;1,50\n", "sep=;\r\nname;price\r\notter;1,50", "name|price\notter|1,50"]
)
def test_a_csvs_delimiter(text):
    document = read(text, "prices.csv")
    assert [block.text for block in document.blocks] == ["name", "price", "otter", "1,50"]
    assert document.layout == "table( tr( th( 1 ) th( 1 ) ) tr( td( 1 ) td( 1 ) ) )"


def test_a_sheet_with_too_many_cells_is_refused():
    with pytest.raises(UnreadableError, match="5,000,000 cells"):
        read("a," * 5000 + "\na" * 1001, "wide.csv")
