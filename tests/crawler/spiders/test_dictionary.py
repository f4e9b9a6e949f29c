def test_a_crawl_stores_ranks_and_makes_pages_searchable(on_each_database, site):
    site.page("/", links=["/otter", "/gone"])
    site.page("/otter", "Otter, OTTER and a spotter.", ["/"])

    ended = on_each_database.crawl(seeds=site.url())

    assert on_each_database.search("otter") == ["/otter"]
    [page] = on_each_database.api("words/otter")["pages"]
    assert (page["matches"], page["children"], page["depth"], page["parent"]) == (2, 1, 1, site.url())
    assert "2  indexed" in ended.out
    assert "1  gone: it answered 404 Not Found" in ended.out
