"""Crawls of a Docsify manual and a Vue application: as they are, changed, and with no browser."""

import mimetypes
from types import SimpleNamespace

import pytest

from bench import applications
from support.websites import Answer, Crawler, Website, page

MARKDOWN = {
    "README.md": "# Welcome\n\nThe heron waits. See [moorings](guide/boats.md#moorings).",
    "_sidebar.md": "* [Home](/)\n* [Boats](guide/boats.md)\n* [Tides](tides.md)\n* [Old](old.md)",
    "guide/boats.md": "# Boats\n\nA dinghy floats.\n\n## Moorings\n\nTie up at the bollard.",
    "tides.md": "# Tides\n\nThe neap is weak.",
    "old.md": "# Old\n\nThe lighthouse is manned.",
}
ARTICLES = {
    "otter": "Otters\nThey sleep in kelp.",
    "badger": "Badgers\nThey dig a sett.",
    "stoat": "Stoats\nThey wear ermine.",
}
MENU = "<nav><a href=/app/>Start</a> <a href=/about>About</a></nav><script></script>"

pytestmark = pytest.mark.long


def served(files, folder="/"):
    def answer(path, body):
        kind = mimetypes.guess_type(path)[0] or "text/plain"
        return Answer(body, headers={"Content-Type": kind, "ETag": '"constant"'})

    pages = {folder + path: answer(path, body) for path, body in files.items()}
    shell = pages[f"{folder}index.html"]
    return pages | {
        folder: lambda asked: Answer("", 304) if asked.headers["If-None-Match"] else shell
    }


@pytest.fixture(scope="module")
def crawls(chromium, tmp_path_factory, running_server):
    if not applications.is_installed():
        pytest.skip("Docsify and Vue are not installed; `python -m bench.services` fetches them")
    for table in running_server.client.tables():
        running_server.client.drop(table.name)
    crawler = Crawler(tmp_path_factory.mktemp("crawl"), running_server)
    manual = Website(served(applications.docsify_site(MARKDOWN), "/docs/"))
    journal = Website(served(applications.vue_site(ARTICLES)))
    journal.pages |= {"/articles/*": journal.pages["/"], "/archive": journal.pages["/"]}
    late = Website({"/": Answer(MENU), "/app.js": Answer("app.append('marmot')")})
    late.pages["/about"] = page("We are static.")
    shells = Website({"/*": Answer(f"<title>Shop</title>{MENU}")})
    late.pages |= served(
        {"index.html": '<div id="app"></div><script src="/app.js"></script>'}, "/app/"
    )
    sites = {"manual": manual, "journal": journal, "late": late}

    def crawl(*seeds, status=0):
        output = crawler.crawl(*seeds, status=status)
        found = {
            name: SimpleNamespace(
                records=crawler.records(site),
                verdicts=crawler.verdicts(site),
                requests=site.requests(),
            )
            for name, site in sites.items()
        }
        return SimpleNamespace(output=output, **found)

    with manual, journal, late, shells:
        first = crawl(manual.url + "docs/#/", journal.url)
        links = running_server.client.search("bollard").hits
        crawler.configure('browser = "no-such-browser"')
        without = crawl(journal.url, late.url, shells.url, status=1)
        crawler.configure()
        manual.pages["/docs/tides.md"] = Answer("# Tides\n\nThe spring is strong.")
        del manual.pages["/docs/old.md"]
        changed = applications.vue_site(ARTICLES | {"otter": "Otters\nThey crack urchins."})
        journal.pages |= served(changed) | {"/api/articles/stoat.json": Answer("", 503)}
        second = crawl(manual.url + "docs/#/", journal.url, late.url)
        yield SimpleNamespace(first=first, hits=links, without=without, second=second)


def test_each_route_of_docsify_is_one_page_with_its_own_text(crawls):
    records = crawls.first.manual.records
    assert sorted(records) == ["/docs/", "/docs/#/guide/boats", "/docs/#/old", "/docs/#/tides"]
    assert sorted(crawls.first.manual.verdicts.keys() - records.keys()) == [
        "/docs/sitemap.xml",
        "/sitemap.xml",
    ]
    assert records["/docs/#/tides"]["Text"] == "Tides\nThe neap is weak."
    assert "moorings" in records["/docs/#/guide/boats"]["Anchors"]
    assert [hit.id.partition("#")[2] for hit in crawls.hits] == ["/guide/boats"]


def test_links_that_vue_draws_are_followed(crawls):
    records = crawls.first.journal.records
    assert sorted(records) == ["/", "/articles/badger", "/articles/otter", "/articles/stoat"]
    assert records["/articles/otter"]["Title"] == "Otters"
    assert records["/articles/otter"]["Text"] == "Otters\nThey sleep in kelp."
    assert crawls.first.journal.verdicts["/archive"] == "redirect"


def test_the_report_counts_rendered_pages(crawls):
    assert crawls.first.output.count("4 rendered: read after its JavaScript had run") == 2


def test_a_library_is_fetched_once(crawls):
    assert crawls.first.journal.requests.count("/assets/vue.js") == 1


def test_a_recrawl_notices_new_text_behind_the_same_shell(crawls):
    assert "spring" in crawls.second.manual.records["/docs/#/tides"]["Text"]
    assert "urchins" in crawls.second.journal.records["/articles/otter"]["Text"]
    assert crawls.second.journal.verdicts["/articles/badger"] == "unchanged"


def test_a_route_that_is_gone_leaves_the_index(crawls):
    assert crawls.second.manual.verdicts["/docs/#/old"] == "not_found"
    assert "/docs/#/old" not in crawls.second.manual.records


def test_a_page_whose_data_fails_keeps_its_record(crawls):
    assert crawls.second.journal.verdicts["/articles/stoat"] == "render_failed"
    assert "ermine" in crawls.second.journal.records["/articles/stoat"]["Text"]
    assert "/api/articles/stoat.json" in crawls.second.output


def test_without_a_browser_rendered_pages_keep_their_text(crawls):
    assert "crawl.browser names no-such-browser" in crawls.without.output
    assert crawls.without.journal.verdicts["/articles/otter"] == "no_browser"
    assert "kelp" in crawls.without.journal.records["/articles/otter"]["Text"]


def test_a_seed_that_is_a_menu_needs_no_browser_unless_it_leads_to_no_text(crawls):
    assert crawls.without.late.verdicts["/"] == "indexed"
    assert crawls.without.output.count("are empty without JavaScript. crawl.browser names") == 1


def test_a_shell_that_was_indexed_is_rendered_once_there_is_a_browser(crawls):
    assert "2 needs_javascript" in crawls.without.output
    assert "Text" not in crawls.without.late.records["/app/"]
    assert crawls.second.late.records["/app/"]["Text"] == "marmot"
