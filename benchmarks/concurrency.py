"""Pages a second against concurrency, on one host that answers in 200 ms. Draws docs/concurrency.svg."""

from benchmarks.generated import GeneratedSite
from benchmarks.harness import Installation, serve
from searchsite.config import ROOT

LEVELS = [2**n for n in range(9)]
LATENCY = 0.2
LEFT, TOP, WIDTH, HEIGHT = 50, 30, 480, 200


def pages_a_second(concurrency: int) -> float:
    """From the first page's answer to the last's, so without the start of the process and the indexing at its end."""
    pages = min(30 * concurrency, 3000)
    with serve(GeneratedSite(pages).page_at, latency=LATENCY) as site, Installation() as orbweave:
        orbweave.crawl(seeds=site.url("/p/0"), concurrency=concurrency)
    return len(site.fetched) / (site.times[-1] - site.times[0] + LATENCY)


def chart(rates: list[float]) -> str:
    points = [
        (LEFT + WIDTH * n / (len(rates) - 1), TOP + HEIGHT * (1 - rate / max(rates))) for n, rate in enumerate(rates)
    ]
    marks = "\n".join(
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3" fill="#14706a"/><text x="{x:.0f}" y="{y - 9:.0f}">{rate:.0f}</text>'
        f'<text x="{x:.0f}" y="{TOP + HEIGHT + 20}">{level}</text>'
        for (x, y), rate, level in zip(points, rates, LEVELS, strict=True)
    )
    line = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 560 280" font-family="sans-serif" font-size="12" text-anchor="middle">
<rect width="560" height="280" fill="white"/><path d="M{LEFT} {TOP + HEIGHT}h{WIDTH}" stroke="#999"/>
<polyline points="{line}" fill="none" stroke="#14706a" stroke-width="2"/>
{marks}
<text x="{LEFT + WIDTH / 2}" y="272">requests at once</text>
<text transform="translate(18 {TOP + HEIGHT / 2}) rotate(-90)">pages a second</text>
</svg>
"""  # noqa: E501


def main() -> None:
    rates = []
    for level in LEVELS:
        rates.append(pages_a_second(level))
        print(
            f"{level:>4} at once: {rates[-1]:6.1f} pages a second, {rates[-1] / rates[0]:5.1f} times one's", flush=True
        )
    (ROOT / "docs" / "concurrency.svg").write_text(chart(rates))


if __name__ == "__main__":
    main()
