import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchsite.text.urls import canonical
from searchsite.text.urls.robots import RobotsRules, Rule


def allows(text, path, agent="orbweave"):
    body = text.encode() if isinstance(text, str) else text
    return RobotsRules(body, agent).allows(canonical(f"https://example.org{path}"))


@pytest.mark.parametrize("between", ["Crawl-delay: 2", "Sitemap: /map.xml", "Request-rate: 1/5", "", "# note"])
def test_only_a_rule_ends_a_groups_list_of_agents(between):
    assert not allows(f"User-agent: Orbweave\n{between}\nUser-agent: other\nDisallow: /staff", "/staff")


def test_an_empty_rule_ends_the_list_too():
    assert allows("User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /", "/staff")


def test_a_delay_is_for_the_agents_right_above_it():
    body = b"User-agent: a\nUser-agent: b\nCrawl-delay: 2.5\nUser-agent: c\nDisallow: /x\nUser-agent: *\nCrawl-delay: 9"
    assert [RobotsRules(body, agent).crawl_delay for agent in "abcd"] == [2.5, 2.5, None, 9]


@pytest.mark.parametrize(
    ("rule", "path", "allowed"),
    [
        ("/find?q=1&at=http://a.example/", "/find?q=1&at=http://a.example/", True),
        ("/p?d=1&b=2&a=3&c=4$", "/p?d=1&b=2&a=3&c=4", True),
        ("/w?title=Help:", "/w?title=Help:Editing&action=view", True),
        ("/w?title=Help:", "/w?title=Talk:Editing&action=view", False),
        ("/*.css$", "/get?a=x.css&z=1", False),
        ("/app/$", "/app/#/guide", True),
    ],
)
def test_an_allow_rule_holds_for_the_canonical_url(rule, path, allowed):
    assert allows(f"User-agent: *\nDisallow: /\nAllow: {rule}", path) is allowed


@pytest.mark.parametrize(
    ("rule", "banned", "other"),
    [
        ("/*%3F", "/what%3f", "/what?a=1"),
        ("/a%2Fb", "/a%2fb", "/a/b"),
        ("/a%2A", "/a*", "/ab"),
        ("/%7Eann/caf%c3%a9", "/~ann/café", "/~ann/cafe"),
        ("/voilà", "/voil%C3%A0", "/voil%C3%A9"),
    ],
)
def test_escapes_are_compared_by_what_they_mean(rule, banned, other):
    assert [allows(f"User-agent: *\nDisallow: {rule}", path) for path in (banned, other)] == [False, True]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_ban_holds_in_any_unicode_encoding(encoding):
    assert not allows("useragent *\r\nDissallow : /café # ours".encode(encoding), "/café")


@given(st.text("ab*", max_size=6), st.booleans(), st.text("ab", max_size=8))
def test_wildcards_match_as_a_regular_expression_would(pattern, is_anchored, path):
    end = "$" * is_anchored
    banned = re.match(pattern.replace("*", ".*") + end, path)
    assert allows(f"User-agent: *\nDisallow: /{pattern}{end}", f"/{path}") == (not banned)


def test_a_url_is_matched_against_few_of_a_large_files_rules(monkeypatch):
    bans = "".join(f"Disallow: /*/catalogue/*?item{number}=\n" for number in range(10_000))
    rules, tried, matches = RobotsRules(f"User-agent: *\n{bans}".encode(), "orbweave"), set(), Rule.matches
    monkeypatch.setattr(Rule, "matches", lambda rule, *url: tried.add(rule) or matches(rule, *url))
    assert not rules.allows("https://example.org/en/catalogue/all?a=1&item77=2")
    assert len(tried) == 1
