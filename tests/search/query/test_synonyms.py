import pytest

from searchsite.search.engine import search
from searchsite.search.models import SynonymGroup
from tests.support.corpus import ORIGIN, store

PAGES = {
    "/mfa": "<title>Signing in</title><p>Turn on multi-factor authentication for the portal.",
    "/2fa": "<title>Tokens</title><p>A 2FA token lasts a year.",
    "/apart": "<title>Sums</title><p>Each factor of a multi step authentication.",
    "/travel": "<title>Travel</title><p>Daily allowances are paid abroad.",
    "/rates": "<title>Rates</title><p>The per diem is forty.",
    "/abroad": "<title>Moving</title><p>Work abroad, and stay abroad.",
    "/leave": "<title>Leave</title><p>Book a holiday.",
    "/station": "<title>Trains</title><p>A vocation for the railway.",
    "/zh": "<title>网络</title><p>请连接虚拟专用网之后再登录。",
}


@pytest.fixture
def synonyms(orbweave):
    store(PAGES)
    groups = "2FA, multi-factor authentication", "per diem, daily allowance", "vacaton, holiday", "VPN, 虚拟专用网"
    for terms in groups:
        SynonymGroup.objects.create(terms=terms)


def found(query, **options):
    return [result.url.removeprefix(ORIGIN) for result in search(query, **options).results]


def marked(query):
    return {result.snippet[start:end] for result in search(query).results for start, end in result.highlights}


def test_words_and_phrases_find_each_other_in_both_directions(synonyms):
    assert found("2fa") == ["/2fa", "/mfa"]  # the typed word first, and not a page with the phrase's words apart
    assert set(found("Multi factor authentication")) == {"/mfa", "/2fa", "/apart"}
    assert found("per diem") == ["/rates", "/travel"]
    assert found("daily allowances") == ["/travel", "/rates"]
    assert (found("vpn"), found("diem"), found("factor")) == (["/zh"], ["/rates"], ["/apart", "/mfa"])
    assert found("per diem abroad")[0] == "/travel"
    for sort in ("hits", "tfidf", "newest"):
        assert sorted(found("2fa", sort=sort)) == ["/2fa", "/mfa"]
    assert marked("2fa") == {"2FA", "multi-factor authentication"}
    assert "Daily allowances" in marked("per diem")


def test_operators_keep_their_meaning(synonyms):
    assert found("+2fa portal") == ["/mfa", "/2fa"]
    assert found("2fa*") == ["/2fa", "/mfa"]
    assert found('"2fa"') == found("2fa -portal") == ["/2fa"]
    assert found("portal -2fa") == ["/mfa"]
    assert found("2fa site:other.example") == []


def test_a_listed_word_is_no_typo_and_an_edit_holds_at_once(synonyms):
    answer = search("vacaton")
    assert (answer.corrected, answer.suggestion, answer.missing, found("vacaton")) == (None, None, [], ["/leave"])
    group = SynonymGroup.objects.get(terms__startswith="vacaton")
    group.terms = "vacaton, railway"
    group.save()
    assert found("vacaton") == ["/station"]
    group.delete()
    assert search("vacaton").corrected == "vocation"
