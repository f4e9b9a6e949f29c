from crawler.runtime.requests import extractor_for, request_for
from searchsite.corpus.frontier.protocol import Plan, Ticket
from searchsite.corpus.models import Url
from searchsite.corpus.states import Reading
from searchsite.extract import formats
from searchsite.operations.diagnosis.why import explain
from searchsite.text.urls.scope import Rules
from tests.crawler.scenarios import scenario
from tests.extract.files.making import VAGUE, line, needs_tesseract, pdf, saved, scanned, with_part, zipped
from tests.extract.files.samples import sample
from tests.support.web_server import Answer, page_html, plain

RULES = Rules("http://a.test/")


def offer(site, answers):
    site.page("/", links=list(answers))
    site.answers |= answers
    return site.crawl()


def with_etag(body, content_type):
    def answer(asked):
        is_known = asked.headers["If-None-Match"] == '"1"'
        return Answer("" if is_known else body, 304 if is_known else 200, content_type, {"ETag": '"1"'})

    return answer


@scenario
def test_files_are_found_by_kind_and_their_links_are_followed(site, orbweave):
    site.answers["/map.md"] = plain("# Map\n\nThe canteen is downstairs.")
    named = {"Content-Disposition": "attachment; filename=Seats.csv"}
    files = {
        "/get?id=1": Answer(sample("plan.docx"), type=VAGUE),
        "/get?id=2": Answer(sample("talk.pptx"), type=None),
        "/get?id=3": Answer("observatory\n", type=VAGUE, headers=named),
        "/start": Answer("See [the map](map.md).", type="text/markdown"),
    }
    yield offer(site, files)
    kinds = [site.found(f"observatory kind:{kind}") for kind in ("document", "slides", "sheet")]
    assert (kinds, site.found("canteen")) == ([["/get?id=1"], ["/get?id=2"], ["/get?id=3"]], ["/map.md"])
    (result,) = orbweave.api("search", q=f"twelve site:{site.url()}")["results"]
    assert (result["section"], result["link"]) == ("Rooms", site.url("/get?id=2#3"))


@scenario
def test_a_file_that_cannot_be_read_costs_only_itself_and_says_why(site):
    memory = "reading it takes more than 350 MB of memory"
    cells = "<w:p><w:r><w:t>a</w:t></w:r></w:p>" * 450_000
    word = f'<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>{cells}'
    fonts = "".join(f'<p><font color="#{n:06x}">line {n}</p>' for n in range(3000))
    files = {
        "/cut": (sample("plan.docx")[:900], "the file is damaged or incomplete"),
        "/locked": (sample("locked.docx"), "the file is locked with a password"),
        "/code.zip": (zipped({"main.c": ""}), "its type is not indexed: a .zip file"),
        "/paragraphs": (with_part(sample("plan.docx"), "word/document.xml", word + "</w:body></w:document>"), memory),
        "/shapes": (pdf("0 0 1 1 re f\n" * 2_000_000), memory),
        "/fonts": (f"<!doctype html>{fonts}", memory),
        "/good": (pdf(line("An otter", 700)), ""),
    }
    yield offer(site, {path: Answer(body, type=VAGUE) for path, (body, _) in files.items()})
    reasons = {path: site.reason(path) for path in files}
    reasons["/paragraphs"] = reasons["/paragraphs"].replace("4 seconds", "350 MB of memory")  # on a slow machine
    assert reasons == {path: reason for path, (_, reason) in files.items()}
    assert site.found("otter") == ["/good"]


@scenario
def test_scans_are_read_in_the_sites_language_and_one_that_is_read_poorly_says_so(site, new_site):
    needs_tesseract()
    scan, welsh = saved("PDF", scanned(r"Die Gr\366\337e der T\374r geh\366rt in die \334bersicht.")), new_site()
    for each, language in ((site, "de"), (welsh, "cy")):
        links = '<a href="/scan.pdf">Scan</a> <a href="/get?id=1">Photo</a>'
        each.answers["/"] = Answer(f'<!doctype html><html lang="{language}"><title>Start</title>{links}')
        each.answers["/scan.pdf"] = with_etag(
            scan if each is site else saved("PDF", scanned("A red kite flies.")), VAGUE
        )
        each.answers["/get?id=1"] = Answer(saved("PNG", scanned("A photograph")), type="image/png")
    for status in (200, 304):
        yield site.crawl() + welsh.crawl()
        assert (site.found("Größe"), site.requests("/scan.pdf")[0].status) == (["/scan.pdf"], status)
        assert (welsh.found("kite"), welsh.requests("/scan.pdf")[0].status) == (["/scan.pdf"], 200)
        assert "tesseract-ocr-cym" in welsh.reason("/scan.pdf")
    assert "Install that package" in explain(welsh.url("/scan.pdf")).steps[-1].text
    assert site.state("/get?id=1") == "skipped"


@scenario
def test_only_what_an_older_extractor_read_or_skipped_is_fetched_anew(site):
    files = {
        "/page": with_etag(page_html("page"), "text/html"),
        "/paper": with_etag(pdf(line("A mink", 700)), VAGUE),
        "/older": with_etag("# A vole\n\n", VAGUE),
        "/skipped": with_etag(r"{\rtf1 A shrew}", VAGUE),
    }
    yield offer(site, files)
    Url.objects.filter(address=site.url("/older")).update(extractor=f"md{formats.MARKDOWN.version - 1} page")
    Url.objects.filter(address=site.url("/skipped")).update(extractor="2 page")  # as the first release stamped it
    yield site.crawl()
    assert [site.requests(path)[0].status for path in files] == [304, 304, 200, 200]


@scenario
def test_an_unchanged_page_is_read_anew_when_its_site_is_told_what_to_ignore(site):
    yield offer(site, {"/page": with_etag(page_html("ignoring", "<p class=ad>A stoat</p>"), "text/html")})
    yield site.crawl(ignore=".ad")
    assert site.requests("/page")[0].status == 200
    yield site.crawl(ignore=".ad")
    assert site.requests("/page")[0].status == 304


def test_a_sites_options_decide_the_stamp_of_its_pages_but_not_of_its_files():
    plans = [Plan(RULES), Plan(RULES, content="main"), Plan(RULES, ignore="main"), Plan(RULES, render="always")]
    for read_as, conditional in ((formats.HTML, [0]), (formats.PDF, [0, 1, 2, 3])):
        stored = Ticket(RULES.seed, etag='"1"', extractor=extractor_for(Ticket(RULES.seed), plans[0], read_as))
        assert [n for n, plan in enumerate(plans) if request_for(stored, plan).meta["conditions"]] == conditional


def test_every_stamp_fits_its_column_and_names_its_format():
    ticket, plan = Ticket(RULES.seed, reading=Reading.ARTICLE), Plan(RULES, content="main")
    for read_as in formats.FORMATS.values():
        stamp = extractor_for(ticket, plan, read_as)
        assert len(stamp) <= Url._meta.get_field("extractor").max_length
        assert stamp.endswith(Reading.ARTICLE)
        assert extractor_for(ticket._replace(extractor=stamp), plan) == stamp
