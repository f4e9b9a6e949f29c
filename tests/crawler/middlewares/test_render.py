import base64
import hashlib
import itertools
import json
import os
import shutil
import signal
import socket
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from benchmarks.services import wait_for
from tests.crawler.scenarios import scenario
from tests.support.installation import path_of
from tests.support.web_server import Answer, filler, moved, plain

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
SHELL = '<!doctype html><html lang="en"><title>App</title><div id="app"></div><script src="/app.js"></script>'
ROUTER = """const name = location.hash.replace(/^#!?/, "").slice(1) || location.pathname.slice(1) || "home";
    fetch(`/data/${name}`).then(answer => answer.json()).catch(() => "Sorry").then(html => app.innerHTML = html);"""


def app(site, script=ROUTER, **views):
    """Like most apps, it answers any path with its shell, and says that the shell has not changed."""

    def shell(asked):
        return Answer(status=304) if asked.headers["If-None-Match"] else Answer(SHELL, headers={"ETag": '"1"'})

    site.answers["/"] = shell
    site.answers["/app.js"] = Answer(script, type="text/javascript")
    for name, html in views.items():
        opening = f"<h1>{name}</h1><p>{filler(site.url(name))}"
        site.answers[f"/data/{name}"] = data(f"{opening}<h2 id=more>More</h2><p>{html}")
    return shell


def data(html, **headers):
    return Answer(json.dumps(html), type="application/json", headers=headers)


def writing(site, word, script=""):
    app(site, f"app.innerHTML = '<p>{filler(site.origin)} {word}'; {script}")


@needs_chromium
@scenario
def test_an_app_is_read_with_its_routes_and_again_when_only_its_data_changes(site, orbweave):
    links = "<a href=/guide>1</a> <a href='#/faq?id=why'>2</a> <a href='#!/news'>3</a> <a href=/typo>4</a>"
    shell = app(site, home=f"otter {links}", guide="otter", faq="otter", news="otter")
    site.otherwise = lambda asked: Answer(status=404) if asked.path.startswith("/data") else shell(asked)
    yield site.crawl()
    assert (site.found("otter"), site.state("/typo")) == (["/", "/#!/news", "/#/faq", "/guide"], "gone")
    assert len(site.requests("/app.js")) == 1
    results = orbweave.api("search", q=f"otter site:{site.url()}")["results"]
    assert {path_of(each["link"]) for each in results} == {"/", "/#!/news", "/#/faq", "/guide#more"}

    app(site, faq="seal")
    site.answers |= {"/data/guide": Answer(status=503), "/data/news": data("404 - Not found")}
    yield site.crawl()
    assert (site.found("seal"), site.found("otter")) == (["/#/faq"], ["/", "/#!/news", "/guide"])
    assert site.found("404") == []


@needs_chromium
@scenario
def test_render_always_and_never_override_what_a_page_looks_like(site, new_site):
    site.page("/", "otter <script src=/more.js></script>", headers={"ETag": '"1"'})
    page, shell = site.answers["/"], new_site()
    site.answers["/"] = lambda asked: Answer(status=304) if asked.headers["If-None-Match"] else page
    site.answers["/more.js"] = Answer("document.querySelector('main').append(' seal')", type="text/javascript")
    writing(shell, "otter")
    yield site.crawl() + shell.crawl(render="never")
    assert (site.paths(), shell.paths(), shell.reason("/")) == (["/"], ["/"], "it is empty without JavaScript")
    yield site.crawl(render="always") + shell.crawl(render="auto")
    assert site.found("seal") == shell.found("otter") == ["/"]


@needs_chromium
@scenario
def test_scripts_reach_no_address_that_the_crawler_may_not(site, new_site):
    with socket.create_server(("127.0.0.2", 0)) as inner, socket.socket(type=socket.SOCK_DGRAM) as stun:
        stun.bind(inner.getsockname())
        host = "{}:{}".format(*inner.getsockname())
        asking = f"fetch('http://{host}/').catch(() => 0); new WebSocket('ws://{host}/');"
        site.answers["/worker.js"] = Answer(f"fetch('/from-worker'); {asking}", type="text/javascript")
        site.answers["/frame"] = Answer(f"<script>fetch('/from-frame'); {asking}</script>")
        site.answers["/bounce"] = moved(f"http://{host}/", 302)
        script = f"""{asking} fetch('/bounce').catch(() => 0); new EventSource('http://{host}/');
            new Worker('/worker.js'); new SharedWorker('/worker.js'); navigator.serviceWorker.register('/worker.js');
            navigator.sendBeacon('http://{host}/'); window.open('http://{host}/');
            document.head.insertAdjacentHTML('beforeend', '<link rel=preconnect href=http://{host}>');
            app.insertAdjacentHTML('afterend', '<iframe src=/frame></iframe><iframe src=/bounce></iframe>');
            const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{host}'}},
                {{urls: 'turn:{host}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel(''); peer.setLocalDescription().then(() => app.append(' finished'));"""
        writing(site, "otter", script)
        yield site.crawl()
        assert site.found("finished") == ["/"]
        assert {"/from-worker", "/from-frame", "/bounce"} <= set(site.paths())
        inner.setblocking(False)
        with pytest.raises(BlockingIOError):
            inner.accept()
        with pytest.raises(BlockingIOError):
            stun.recv(1, socket.MSG_DONTWAIT)


@needs_chromium
@scenario
def test_scripts_keep_to_robots_txt_the_pace_and_the_sites_credentials(site, new_site):
    other = new_site()
    site.answers |= {"/robots.txt": plain("User-agent: *\nDisallow: /banned"), "/away": moved(other.url("/closed"))}
    site.answers["/query"] = lambda asked: data(asked.body.decode())
    other.answers |= {"/closed": data("walrus"), "/open": data("seal", **{"Access-Control-Allow-Origin": "*"})}
    script = f"""const show = (...request) => fetch(...request).then(a => a.json()).then(t => app.append(` ${{t}} `));
        show('/banned'); show('/logout'); show('/away'); show('{other.url("/open")}'); show('/x', {{method: 'DELETE'}});
        show('/query', {{method: 'POST', body: 'narwhal'}}); show('/notes/1/delete', {{method: 'POST'}});
        app.innerHTML += '<a href=/x?n=1>Delete</a> <a href=/ship data-turbo-method=post>Ship it</a>';
        new Image().src = '/a.png'; new Audio('/b.mp3'); app.innerHTML += '<link rel=stylesheet href=/c.css>'"""
    writing(site, "otter", script)
    yield site.crawl(header="X-Key: s3cret", delay=0.2)
    assert (site.found("seal"), site.found("narwhal"), site.found("walrus")) == (["/"], ["/"], [])
    assert sorted(site.paths()) == ["/", "/app.js", "/away", "/c.css", "/query"]
    assert [{each.headers["X-Key"] for each in server.asked} for server in (site, other)] == [{"s3cret"}, {None}]
    assert site.asked[-1].at - site.asked[0].at > 0.2 * (len(site.asked) - 2)


@needs_chromium
@scenario
def test_modules_style_sheets_and_pictures_load_as_in_a_browser(site, new_site):
    cdn, css = new_site(), ":root { --animal: ibex }"
    digest = base64.b64encode(hashlib.sha256(css.encode()).digest()).decode()
    script = partial(Answer, type="text/javascript", headers={"Access-Control-Allow-Origin": "*"})
    cdn.answers |= {
        "/lib": moved("/lib@2/index.js", 302),
        "/lib@2/index.js": script("export { default } from './word.js'"),
        "/lib@2/word.js": script("export default 'tapir'"),
        "/api": data("quoll", **{"Access-Control-Allow-Origin": "*"}),
    }
    site.answers |= {
        "/": Answer("<div id=app></div><script type=module src=/app.js></script>"),
        "/app.js": moved("/build/app.js"),
        "/old": moved("/data/okapi", 307),
        "/data/okapi": data(""),
        "/theme.css": Answer(css, type="text/css"),
        "/build/word.js": script("export default 'otter'"),
        "/build/app.js": script(f"""import own from './word.js'; import theirs from '{cdn.url("/lib")}';
            const loaded = (tag, properties) => new Promise((onload, onerror) =>
                document.head.append(Object.assign(document.createElement(tag), {{onload, onerror}}, properties)));
            await loaded('link', {{rel: 'stylesheet', integrity: 'sha256-{digest}', href: '/theme.css'}});
            await loaded('link', {{rel: 'stylesheet', href: '/missing.css'}});
            await loaded('img', {{src: '/logo.png'}});
            const preflighted = await fetch('{cdn.url("/api")}', {{headers: {{'X-Client': 'app'}}}});
            app.append([own, theirs, getComputedStyle(app).getPropertyValue('--animal'), await preflighted.json(),
                (await fetch('/old')).url, '{filler("app")}'].join(' '));"""),
    }
    yield site.crawl()
    assert site.found("+otter +tapir +ibex +quoll +okapi") == ["/"]


@needs_chromium
@scenario
def test_scripts_and_the_server_share_their_cookies(site):
    def echo(asked):
        return Answer(f"<div id=app></div><p hidden id=s>{asked.headers['Cookie']}</p><script src=/app.js></script>")

    first = {"Set-Cookie": "token=vole", "set-cookie": "session=stoat; HttpOnly", "SET-COOKIE": "choice=none"}
    site.answers |= {"/app": echo, "/data": lambda asked: data(asked.headers["Cookie"])}
    site.page("/", links=["/app"], headers=first)
    site.answers["/app.js"] = Answer(
        f"""if (!s.textContent.includes('passed')) {{ document.cookie = 'passed=1'; location.reload() }}
        else {{
            document.cookie = 'choice={{"a":"otter"}}';
            const readable = document.cookie.replaceAll('=', '');
            fetch('/data').then(() => app.append(`${{readable}} {filler("app")}`));
        }}""",
        type="text/javascript",
    )
    yield site.crawl(cookie="key=secret", visible="public")
    assert (site.found("tokenvole"), site.found("sessionstoat"), site.found("keysecret")) == (["/app"], [], [])
    sent = set(site.requests("/data")[0].headers["Cookie"].split("; "))
    assert sent == {"key=secret", "token=vole", "session=stoat", "passed=1", 'choice={"a":"otter"}'}


@needs_chromium
@scenario
def test_late_text_web_components_and_a_scripts_redirect(site):
    site.answers["/"] = Answer("<div id=app></div><script>location.replace('/en/')</script>")
    site.answers["/en/"] = Answer(f"""<div id=app></div><script>
        app.innerHTML = 'Please wait'; setInterval(() => fetch('/poll?' + Math.random()), 4000);
        setTimeout(() => {{
            app.innerHTML = '<p>seal';
            app.attachShadow({{mode: 'open'}}).innerHTML = '<p>{filler("late")} otter</p><slot></slot>';
        }}, 2000)</script>""")
    yield site.crawl()
    assert site.found("otter") == site.found("seal") == ["/en/"]


@needs_chromium
@scenario
def test_a_page_that_stays_empty_names_what_did_not_load(site):
    writing(site, "otter")
    site.answers["/robots.txt"] = plain("User-agent: *\nDisallow: /app.js")
    yield site.crawl()
    assert site.reason("/").endswith(f"{site.url('/app.js')}: robots.txt disallows it")


@needs_chromium
@scenario
def test_a_script_cannot_take_the_machines_memory(site):
    writing(site, "otter", "try { new ArrayBuffer(1.8e9) } catch { app.append(' refused') }")
    yield site.crawl()
    assert site.found("refused") == ["/"]


def test_without_chromium_the_reason_says_how_to_get_it(orbweave, site):
    site.page("/", "otter", ["/app"])
    site.answers["/app"] = Answer(SHELL)
    orbweave.environment["PATH"] = str(orbweave.folder)
    orbweave.crawl(seeds=site.url())
    assert orbweave.search("otter") == ["/"]
    assert "apt install chromium" in orbweave.page(site.url("/app"))["reason"]


def descendants(pid):
    children = []
    for file in Path(f"/proc/{pid}/task").glob("*/children"):
        with suppress(OSError):
            children += file.read_text().split()
    return children + list(itertools.chain.from_iterable(map(descendants, children)))


def is_running(pid):
    with suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    return False


@needs_chromium
def test_a_script_that_never_ends_costs_one_page_and_does_not_outlive_a_killed_crawl(orbweave, site):
    site.page("/", "otter", ["/spin"])
    site.answers["/spin"] = Answer("<script src=/spin.js></script>")
    site.answers["/spin.js"] = Answer("for (;;);", type="text/javascript")
    orbweave.crawl("dictionary", "-s", "DOWNLOAD_TIMEOUT=3", seeds=site.url())
    assert orbweave.search("otter") == ["/"]
    assert "still running after 3 seconds" in orbweave.page(site.url("/spin"))["reason"]

    site.asked.clear()
    crawl = orbweave.start_crawl()
    wait_for(lambda: site.requests("/spin.js"))
    time.sleep(0.5)
    processes = descendants(crawl.pid)
    assert len(processes) > 3
    crawl.kill()
    wait_for(lambda: not any(map(is_running, processes)))


def proc(pid, name):
    with suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return ""


@needs_chromium
def test_chromium_has_its_sandbox_and_no_secret_and_a_dead_driver_is_replaced(orbweave, site):
    seen = {}

    def look_and_kill_the_driver(asked):
        for pid in descendants(crawl.pid):
            seen[pid] = {name: proc(pid, name) for name in ("cmdline", "environ", "status")}
        [driver] = [pid for pid, each in seen.items() if "run-driver" in each["cmdline"]]
        os.kill(int(driver), signal.SIGKILL)
        return Answer("", type="text/javascript")

    def once_the_browser_is_gone(asked):
        wait_for(lambda: seen and not any(is_running(pid) for pid in seen if "--type=" in seen[pid]["cmdline"]))
        return Answer(SHELL)

    writing(site, "otter")
    site.page("/", links=["/first", "/second"])
    site.answers |= {"/first": Answer("<script src=/kill.js></script>"), "/kill.js": look_and_kill_the_driver}
    site.answers["/second"] = once_the_browser_is_gone
    orbweave.environment |= {"POSTGRES_PASSWORD": "marzipan", "TMPDIR": str(orbweave.folder)}  # only its owner's
    crawl = orbweave.start_crawl(seeds=site.url())
    assert crawl.ended().status == 0

    assert "driver ended while the page was open" in orbweave.page(site.url("/first"))["reason"]
    assert orbweave.search("otter") == ["/second"]
    [driver] = [each for each in seen.values() if "marzipan" in each["environ"]]
    assert "run-driver" in driver["cmdline"]
    assert any("reader.serve" in each["cmdline"] for each in seen.values())
    tabs = [each for each in seen.values() if "--type=renderer" in each["cmdline"]]
    assert tabs
    assert not any("--no-sandbox" in each["cmdline"] or "\nUid:\t0\t" in each["status"] for each in tabs)


@needs_chromium
def test_a_driver_that_does_not_start_is_named(orbweave, site):
    writing(site, "otter")
    site.page("/front", links=["/"])
    orbweave.environment["PLAYWRIGHT_NODEJS_PATH"] = shutil.which("false")
    orbweave.crawl(seeds=site.url("/front"))
    assert "Playwright's driver does not start" in orbweave.page(site.url())["reason"]
