"""Words as people type them: each query finds just its page, and marks just its word."""

import pytest

from searchsite.search import engine

CASES = [  # language, the page's text, and each query with what it must mark
    ("en", "Set readTimeoutMs first.", {"read timeout": "readTimeout", "read_timeout_ms": "readTimeoutMs"}),
    ("en", "Use XMLHttpRequest or sha256.", {"http": "Http", "httpRequest": "HttpRequest", "sha": "sha"}),
    ("en", "Our post-mortems run on Node.js.", {"postmortem": "post-mortems", "+nodejs": "Node.js"}),
    ("en", "A Vue.js-based max_wal_size.", {"vuejs": "Vue.js", "maxWalSize": "max_wal_size"}),
    ("en", "Send an email to O’Reilly.", {"e-mail": "email", "+e-mail": "email", "oreilly": "O’Reilly"}),
    ("en", "Since v1.2 only.", {"1.2": "v1.2", "V1.2": "v1.2", '"since 1.2 only"': "Since v1.2 only"}),
    ("en", "Until 7.8.9 only, 25,000 times.", {"v7.8": "7.8", "+v7.8.9": "7.8.9", "25000": "25,000"}),
    ("en", "The colours were organised.", {"color": "colours", "organize": "organised"}),
    ("en", "At the center, a behavior.", {"centre": "center", "behaviour": "behavior"}),
    ("en", "Ask Müller or Schroeder.", {"mueller": "Müller", "muller": "Müller", "Schröder": "Schroeder"}),
    ("en", "Our mascot is 🦔, so 👍🏽 from 🇳🇴.", {"🦔": "🦔", "+🦔": "🦔", "👍": "👍🏽", "🇳🇴": "🇳🇴"}),
    ("en", "Write data->>'name' if x ≠ y.", {"->>": "->>", "≠": "≠"}),
    ("en", "Write list -> item.", {"->": "->"}),
    ("en", "ＷＩＤＥ letters", {"wide": "ＷＩＤＥ"}),
    ("de", "Der Urlaubsantrag ist da.", {"Antrag": "antrag", "Urlaub": "Urlaubs", "Urlaubs-Antrag": "Urlaubsantrag"}),
    ("de", "Die Reisekostenabrechnungen.", {"Kosten": "kosten", "Abrechnung": "abrechnungen"}),
    ("de", "Grüße aus der Hauptstraße.", {"gruesse": "Grüße", "Strasse": "Hauptstraße"}),
    ("nl", "De zorgverzekering.", {"verzekering": "verzekering"}),
    ("ru", "Зелёная ёлка.", {"елка": "ёлка"}),
    ("uk", "Свіже м’ясо.", {"мʼясо": "м’ясо", "м'ясо": "м’ясо"}),
    ("el", "Ο ΔΡΟΜΟΣ είναι εδώ.", {"δρόμος": "ΔΡΟΜΟΣ", "δρομοσ": "ΔΡΟΜΟΣ"}),
    ("ar", "مدرسة أحمد الجمـــيلة ٢٠٤٨", {"مدرسه": "مدرسة", "احمد": "أحمد", "الجميلة": "الجمـــيلة", "2048": "٢٠٤٨"}),
    ("fa", "می\u200cخواهم کیف ۳۱۴", {"میخواهم": "می\u200cخواهم", "كيف": "کیف", "314": "۳۱۴"}),
    ("fa", "نمیدانم", {"نمی\u200cدانم": "نمیدانم"}),
    ("hi", "ज़रूरी ५५५", {"जरूरी": "ज़रूरी", "555": "५५५"}),
    ("vi", "Hoà bình thế giới.", {"hòa": "Hoà", "gioi": "giới"}),
    ("ja", "新しいコンピューターです", {"コンピュータ": "コンピューター", "ｺﾝﾋﾟｭｰﾀｰ": "コンピューター"}),
    ("ja", "ｻｰﾊﾞの横のヴァイオリンとリンゴ", {"サーバー": "ｻｰﾊﾞ", "バイオリン": "ヴァイオリン", "りんご": "リンゴ"}),
    ("zh", "我們的圖書館很大", {"图书馆": "圖書館"}),
    ("zh", "这些图书很旧", {"很旧": "很旧"}),
    ("th", "พนักงานทำงานปี๒๕๖๗", {"ทำงาน": "ทำงาน", "2567": "๒๕๖๗", "พนักงานอยู่ที่ไหน": "พนักงาน"}),
    ("lo", "ຂ້ອຍມັກກິນເຂົ້າໜຽວ", {"ກິນ": "ກິນ", "ໜຽວ": "ໜຽວ"}),
    ("km", "ខ្ញុំចូលចិត្តប្រទេសកម្ពុជា។", {"កម្ពុជា": "កម្ពុជា", "ចូលចិត្ត": "ចូលចិត្ត"}),
    ("my", "ကျွန်တော်ထမင်းစားတယ်။", {"ထမင်း": "ထမင်း"}),
    ("bo", "ངས་བོད་སྐད་ཤེས། བོད་ལ་འགྲོ།", {"བོད་སྐད": "བོད་སྐད"}),
]
PAGES = {f"/{number}": {"lang": lang, "body": text} for number, (lang, text, _) in enumerate(CASES)}
PAGES["/numbers"] = {"body": "Either 2 or 1, or 12, or 8 and 7."}
PAGES["/vertrag"] = {"lang": "de", "body": "Ein Vertrag über den Verbrauch und das Schwein."}
PAGES["/tones"] = {"lang": "vi", "body": "Hoa hoa hoa."}
QUERIES = [(query, f"/{n}", mark) for n, (*_, marks) in enumerate(CASES) for query, mark in marks.items()]


@pytest.mark.parametrize(("query", "path", "mark"), QUERIES)
def test_a_word_is_found_and_marked(library, query, path, mark):
    answer = engine.search(query)
    assert (answer.corrected, answer.missing) == (None, [])
    first = answer.results[0]
    assert first.url.endswith(path)
    assert [first.snippet[start:end] for start, end in first.highlights] == [mark]


@pytest.mark.parametrize("query", ["1.2", "->", "->>", "图书馆", "コンピュータ", "🦔"])
def test_a_part_of_a_word_is_not_the_word(library, query):
    assert len(library.search(query)) == 1


def test_a_version_is_one_word(library):
    assert engine.search("v2.1 2.1.0").missing == ["2.1", "2.1.0"]
    assert (engine.search("until7.8").missing, library.search("until7.8")) == ([], library.search("7.8"))


@pytest.mark.parametrize("query", ["Wein", "trag", "Rauch", "🇴🇲"])
def test_what_only_looks_like_a_part_is_not_found(library, query):
    assert engine.search(query, mend=False).total == 0


@pytest.mark.parametrize(
    ("query", "is_found"), [("mascot -🦔", False), ("send -e-mail", False), ("first -timeout", True)]
)
def test_an_exclusion_covers_other_spellings_but_not_parts(library, query, is_found):
    assert bool(library.search(query)) == is_found
