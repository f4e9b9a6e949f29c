import os

from searchsite import VERSION

BOT_NAME = "orbweave"
USER_AGENT = f"Orbweave/{VERSION}"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
TWISTED_REACTOR_ENABLED = False

# Nothing listens, and nothing but http(s) is fetched.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
EXTENSIONS_BASE = {"scrapy.extensions.corestats.CoreStats": 0, "scrapy.extensions.closespider.CloseSpider": 0}
EXTENSIONS = {"crawler.extensions.crashes.EndOnCrash": 0, "crawler.extensions.progress.Progress": 0}
DOWNLOAD_HANDLERS = dict.fromkeys(("data", "file", "ftp", "s3")) | dict.fromkeys(
    ("http", "https"), "crawler.download.handler.GuardedHandler"
)

DOWNLOAD_TIMEOUT = 30
DOWNLOAD_MAXSIZE = 10 * 1024 * 1024  # of a page, after decompression
DOWNLOAD_MAXSIZE_LARGE = 50 * 1024 * 1024  # of a PDF or a sitemap
RETRY_TIMES = 2

# The pace middleware holds each host's requests back. Scrapy's own limits would count those that wait there, and
# let one slow host stop the rest.
CONCURRENT_REQUESTS = 0
CONCURRENT_REQUESTS_PER_DOMAIN = 100_000
CONCURRENT_DOWNLOADS = 256  # on all hosts together
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 64 * 1024 * 1024  # downloads pause above it, and a scan is held all through its OCR
CONCURRENT_ITEMS = 1  # Scrapy starts this many tasks for each response, which yields only one item

# Scrapy's own middlewares are left out: docs/architecture.md says why.
DOWNLOADER_MIDDLEWARES_BASE: dict[str, int] = {}
DOWNLOADER_MIDDLEWARES = {
    "crawler.middlewares.unanswered.UnansweredMiddleware": 100,
    "crawler.middlewares.robots_store.RobotsStoreMiddleware": 150,
    "crawler.middlewares.redirects.RedirectMiddleware": 200,
    "crawler.middlewares.sign_out.SignOutUrlMiddleware": 240,
    "crawler.middlewares.sign_in.SignInMiddleware": 250,
    "crawler.middlewares.robots.RobotsMiddleware": 300,
    "crawler.middlewares.health.HealthMiddleware": 400,
    "crawler.middlewares.retry.RetryMiddleware": 500,
    "crawler.middlewares.pace.PaceMiddleware": 600,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
SPIDER_MIDDLEWARES = {  # a spider's output passes them from the highest number to the lowest
    "crawler.middlewares.render.RenderMiddleware": 960,
    "crawler.middlewares.sign_out.SignOutLinkMiddleware": 950,
    "crawler.middlewares.depth.DepthMiddleware": 900,
    "crawler.middlewares.traps.TrapMiddleware": 800,
    "crawler.middlewares.dedup.DedupMiddleware": 700,
    "crawler.middlewares.scope.ScopeMiddleware": 600,
}
ITEM_PIPELINES = {
    "crawler.pipelines.count.CountPipeline": 100,
    "crawler.pipelines.rank.RankPipeline": 200,
    "crawler.pipelines.store.StorePipeline": 300,
}

# The frontier decides the order and knows what was seen; the scheduler only passes on what a run has leased.
SCHEDULER = "crawler.runtime.scheduling.FirstInFirstOut"
REDIS_URL = os.environ.get("REDIS_URL")  # of the queue that workers take their tickets from

LOG_LEVEL = "WARNING"
LOG_FORMAT = "%(levelname)s: %(message)s"
LOG_VERSIONS: list[str] = []
STATS_DUMP = False
WARN_ON_GENERATOR_RETURN_VALUE = False
