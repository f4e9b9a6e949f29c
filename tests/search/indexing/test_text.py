import pytest

TEXTS = {  # path: language, body, and the queries that must put it first
    "/stems": ("en", "She was juggling ponies.", ["juggle", "JUGGLING", "pony"]),
    "/fr": ("fr", "Une crème brûlée, et l’écureuil.", ["creme brulee", "cre\u0300me", "écureuils"]),
    "/de": ("de", "Die Straße und die Häuser.", ["STRASSE", "Haus", "hauser"]),
    "/detected": ("", "Die Gärten sind nicht auf dem Berg, und das ist auch gut.", ["Garten"]),
    "/tr": ("tr", "İzmir güzel, ırmak serin.", ["izmir", "IRMAK", "guzel"]),
    "/ru": ("ru", "Мы читали старые книги.", ["книга"]),
    "/zh": ("zh", "我们的图书馆很大", ["图书馆", "图书馆在哪里呢", '"图书馆"']),
    "/zh-apart": ("zh", "地图和书和旅馆", ["旅馆"]),
    "/ja": ("ja", "東京で美味しい寿司を食べました", ["寿司", "東京"]),
    "/ko": ("ko", "서울에서 도서관을 찾았습니다", ["도서관"]),
    "/c": ("en", "Programming in C is old.", ["C"]),
    "/cpp": ("en", "Programming in C++ is hard.", ["C++"]),
    "/csharp": ("en", "Programming in C# is tidy.", ["c#"]),
    "/join": ("en", "Call os.path.join(a, b).", ["os.path.join", "path.join"]),
    "/loose": ("en", "The os has a path to join. A dry run of max size wal.", []),
    "/flag": ("en", "Pass --dry-run or -O2, or set max_wal_size.", ["--dry-run", "max_wal_size", "-O2"]),
    "/sql": ("en", "<h2>WHERE</h2><p>Use BETWEEN here.</p>", ["WHERE", "BETWEEN"]),
    "/hamlet": ("en", "To be or not to be, where else.", ['"to be or not to be"', "to be or not to be"]),
    "/power": ("en", "The ** operator.", ["**"]),
    "/alt": ("en", '<img alt="A tapir">', ["tapirs"]),
    "/frame": ("en", "<nav>Imprint of the okapi</nav>", ["okapi", '"the okapi"']),
}
PAGES = {path: {"lang": lang, "body": body} for path, (lang, body, _) in TEXTS.items()}
PAGES["/meta"] = {"head": '<meta name="description" content="Voles"><meta name="keywords" content="burrow">'}
WANTED = [(query, path) for path, (*_, queries) in TEXTS.items() for query in queries]


@pytest.mark.parametrize(("query", "path"), [*WANTED, ("vole", "/meta"), ("burrow", "/meta")])
def test_a_query_finds_its_page_with_nothing_corrected_or_missing(library, query, path):
    answer = library.api("search", q=query)
    assert (answer["corrected"], answer["missing"]) == (None, [])
    assert answer["results"][0]["url"].endswith(path)


def test_a_stem_of_one_language_does_not_match_another(library):
    assert library.search("ponys lang:de") == []
    assert library.search("hauses") == ["/de"]
    assert library.search("juggl lang:en") == ["/stems"]
    assert library.search("jugglen") == []  # a German ending on an English stem
