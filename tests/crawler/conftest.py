from tests.crawler.scenarios import scenario_failures

__all__ = ["scenario_failures"]
