"""How the browser starts, and what comes of its hanging, crashing or being left behind."""

import asyncio
import os
import signal
import threading

import pytest

from conf.settings import load_settings
from crawler.http.browser.chromium import Chromium
from support.processes import descendants, is_running, running
from support.websites import Answer, Crawler, Website, page, wait_until


def scripted(script):
    return Answer(f"<body><script>{script}</script>")


@pytest.mark.long
def test_a_crawl_outlasts_crashes_and_hangs_and_takes_its_browser_with_it(
    chromium, tmp_path, server
):
    crawler = Crawler(tmp_path, server)
    crawler.configure("tabs = 1\nconnections = 1\nattempts = 1\nrender_seconds = 3")
    is_last = threading.Event()

    def killing(mark):
        def answer(_):
            for pid in running(mark, command.pid):
                os.kill(pid, signal.SIGKILL)

        return answer

    pages = {
        "/tab": scripted("fetch('/kill-tab')"),
        "/browser": scripted("fetch('/kill-browser')"),
        "/driver": scripted("fetch('/kill-driver')"),
        "/hangs": scripted("for (;;);"),
        "/grows": scripted("""document.body.innerHTML = '<a href="/last">on</a>';
            setInterval(() => document.body.append(' more'), 20)"""),
    }
    pages |= {
        "/": page("Start", *pages),
        "/kill-tab": killing("--type=renderer"),
        "/kill-browser": killing("--remote-debugging-pipe"),
        "/kill-driver": killing("run-driver"),
        "/last": scripted("fetch('/now').then(() => { for (;;); })"),
        "/now": lambda _: is_last.set() or Answer(),
    }
    with Website(pages) as site:
        command = crawler.start(site.url)
        try:
            assert is_last.wait(120)
            family = list(descendants(command.pid))
            assert running("--type=renderer", command.pid)
            [spider] = running("crawler.spiders", command.pid)
            os.kill(spider, signal.SIGKILL)
        finally:
            command.kill()
            command.communicate()
        wait_until(lambda: not any(map(is_running, family)))
    with crawler.state() as database:
        details = dict(
            database.stream("SELECT url, detail FROM urls WHERE reason = 'render_failed'")
        )
        notes = set(database.stream("SELECT reason FROM notes"))
    assert details.pop(site.url + "driver")
    assert {url.removeprefix(site.origin): it for url, it in details.items()} == {
        "/tab": "the browser crashed on it",
        "/browser": "the browser crashed on it",
        "/hangs": "its scripts are still busy after 3 s (crawl.render_seconds)",
    }
    assert notes == {("rendered",), ("unsettled",)}
    assert "Traceback" not in (crawler.data / "crawl.log").read_text()


def test_the_sandbox_is_given_up_only_where_it_cannot_run(chromium, tmp_path, monkeypatch, caplog):
    program, log = tmp_path / "chromium", tmp_path / "starts"
    program.write_text(f"""#!/bin/sh
        case "$*" in *--no-sandbox*) echo "without $PASSWORD" >> {log}; exec {chromium} "$@";; esac
        echo with >> {log}; echo "No usable sandbox!" >&2; exit 1""")
    program.chmod(0o700)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setenv("PASSWORD", "sesame")
    settings = load_settings(os.devnull, tmp_path)
    settings.crawl.browser = str(program)

    async def start():
        browser = Chromium(settings)
        await browser.start()
        await browser.close()

    asyncio.run(start())
    assert log.read_text().split() == ["with", "without"]
    assert "sandbox cannot run here" in caplog.text
