from benchmarks.services import wait_for
from searchsite.corpus.sites import registry
from searchsite.crawls.models import CrawlRun
from tests.web.visitors import visitor


def test_changed_new_and_deleted_pages_are_visited_next_and_no_others(orbweave, site):
    site.page("/", links=["/a", "/b", "/c"])
    for path in ("/a", "/b", "/c"):
        site.page(path, "ocelot")
    orbweave.crawl(seeds=site.url(), exclude="/private/*")
    token = orbweave.manage("tokens", "create", "--site", site.url()).out.split()[-1]
    program = visitor(headers={"Authorization": f"Bearer {token}"})

    def ask(*paths):
        return program.post(
            "/api/recrawl", {"urls": [each.replace("~", site.origin) for each in paths]}, "application/json"
        )

    assert [ask("~/a", each).status_code for each in ("http://127.0.0.9:9/", "~/private/x", "a")] == [400] * 3
    assert CrawlRun.objects.count() == 1
    for path in ("/a", "/new"):
        site.page(path, "margay")
    del site.answers["/b"]
    site.asked.clear()
    orbweave.serve()
    assert ask("~/a", "~/new", "~/b").status_code == 202
    wait_for(lambda: (sorted(orbweave.search("margay")), orbweave.search("ocelot")) == (["/a", "/new"], ["/c"]))
    assert "/c" not in site.paths()
    registry.change(registry.find(site.url()), {"paused": True})
    assert "stopped" in ask("~/a").json()["detail"]


def test_a_folder_gets_a_pass_with_no_body_and_a_bad_body_is_refused_by_its_field(orbweave, tmp_path):
    (tmp_path / "otters.md").write_text("# Otters")
    orbweave.crawl(seeds=tmp_path)
    token = orbweave.manage("tokens", "create", "--site", tmp_path).out.split()[-1]
    program = visitor(headers={"Authorization": f"Bearer {token}"})

    refusals = [
        program.post("/api/recrawl", body, "application/json").json()["detail"] for body in ([1], {"urls": [1]})
    ]
    answer = program.generic("POST", "/api/recrawl")

    assert [each.partition(":")[0] for each in refusals] == ["body", "urls.0"]
    assert (answer.status_code, answer.json(), CrawlRun.objects.count()) == (202, {"urls": []}, 2)
