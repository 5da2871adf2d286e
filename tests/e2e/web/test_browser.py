"""A new operator's first visit, and what users then do, in Chromium. The tests run in order."""

import re

import pytest
from playwright.sync_api import expect

from support.visitors import serious_violations, sign_in
from support.websites import Answer, Website, page

CONSOLE = ["", "/problems", "/problems/not_found", "/broken-links", "/top-pages", "/searches"]
CONSOLE += ["/ranking?q=orchard", "/keys", "/settings", "/host", "/table?name=Pages"]
FILLER = " ".join(f"Line {number} says little." for number in range(900))


def titled(title, text, *links):
    return page(text, *links, head=f"<title>{title}</title>")


@pytest.fixture(scope="module")
def site():
    trees = {f"/t/{n}": titled(f"Tree {n}", f"Row {n} of the orchard.", "/hub") for n in range(24)}
    pages = {
        "/": titled("Home", "Welcome.", *trees, "/guide", "/notes.txt", "/gone", "/long"),
        "/hub": titled("Map", "Paths, gates, ponds and far behind them an orchard."),
        "/guide": titled("Orchard guide", "Orchard care: prune the orchard in winter."),
        "/notes.txt": Answer("orchard notes", headers={"Content-Type": "text/plain"}),
        "/long": titled("Diary", f"{FILLER} At last the medlar flowered. {FILLER}"),
    }
    with Website(pages | trees) as website:
        yield website


@pytest.fixture
def crawled(own_server, site):
    """Lets each later test run alone too."""
    if not own_server.client.seeds():
        assert own_server.run("crawl", site.url).returncode == 0
    return own_server


def titles(tab):
    return tab.locator(".hits h2")


def test_from_an_empty_folder_to_a_changed_ranking(own_server, site, tab):
    tab.goto(own_server.url)
    expect(tab.get_by_text("Nothing is indexed yet")).to_be_visible()
    assert not serious_violations(tab)
    tab.get_by_role("link", name="Add a seed in the console").click()
    tab.get_by_label("Admin key").fill("a guess")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text("does not know that key")
    assert not serious_violations(tab)
    tab.get_by_label("Admin key").fill(own_server.key)
    tab.keyboard.press("Enter")

    tab.get_by_label("A site, folder or share to add").fill(site.url)
    tab.get_by_role("button", name="Add and crawl").click()
    expect(tab.locator("#counts dd").first).to_have_text("29")
    expect(tab.locator("#state")).to_have_text("Idle")
    expect(tab.locator("#log")).to_contain_text("29 indexed")
    assert tab.locator(".chart rect").count()

    tab.get_by_role("link", name="Search page").click()
    tab.get_by_role("combobox").fill("orchard")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", level=1)).to_contain_text("27 results")
    expect(titles(tab).first).to_have_text("Orchard guide")
    tab.get_by_role("checkbox", name="Text 1").check()
    expect(titles(tab)).to_have_count(1)
    expect(tab.get_by_role("checkbox", name="Web page 26")).to_be_visible()

    tab.get_by_role("link", name="Console").click()
    tab.get_by_role("link", name="Ranking").click()
    tab.get_by_label("A search to compare on").fill("orchard")
    for ranker, key in (("Frequency", "Home"), ("Location", "Home"), ("PageRank", "End")):
        tab.get_by_label(ranker).press(key)
    expect(tab.locator(".compared").last.locator("strong").first).to_have_text("Map")
    expect(tab.locator(".compared").first.locator("strong").first).to_have_text("Orchard guide")
    assert own_server.client.search("orchard").hits[0].title == "Orchard guide"
    tab.get_by_role("button", name="Save these shares").click()
    expect(tab.get_by_role("status")).to_have_text("Saved.")
    assert own_server.client.search("orchard").hits[0].title == "Map"
    tab.get_by_role("button", name="Back to the settings file").click()
    expect(tab.get_by_label("Frequency")).not_to_have_value("0")


def test_the_keyboard_completes_searches_and_opens_a_hit(crawled, site, tab):
    tab.goto(crawled.url)
    tab.get_by_role("combobox").press_sequentially("prune orch")
    expect(tab.get_by_role("option")).to_have_text(["prune orchard"])
    assert not serious_violations(tab)
    tab.keyboard.press("ArrowRight")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/?q=prune+orchard")
    tab.keyboard.press("Tab")
    tab.keyboard.press("/")
    expect(tab.get_by_role("combobox")).to_be_focused()
    for key in ("Tab", "j", "j", "k", "Enter"):
        tab.keyboard.press(key)
    tab.wait_for_url(site.url + "guide")


def test_spelling_paging_reasons_and_saved_text_work_without_javascript(crawled, browser):
    with browser.new_context(java_script_enabled=False) as context:
        tab = context.new_page()
        tab.goto(crawled.url)
        tab.get_by_role("searchbox").fill("orchrad")
        tab.keyboard.press("Enter")
        tab.get_by_role("link", name="orchard", exact=True).click()
        tab.get_by_text("Why this rank").first.click()
        expect(tab.locator(".why").first).to_contain_text("“orchard” in Title")
        seen = []
        for number, length in ((1, 10), (2, 10), (3, 7)):
            tab.get_by_role("link", name=f"Page {number}", exact=True).click()
            expect(tab.locator("[aria-current=page]")).to_have_text(str(number))
            expect(titles(tab)).to_have_count(length)
            seen += titles(tab).all_text_contents()
        assert len(set(seen)) == 27

        tab.goto(crawled.url + "/?q=medlars")
        tab.get_by_role("link", name="Saved text").click()
        expect(tab.locator("#match mark")).to_have_text("medlar")
        expect(tab.locator("#match")).to_be_in_viewport()
        expect(tab.get_by_role("heading", name="Diary")).not_to_be_in_viewport()


def test_the_consoles_forms_change_what_they_say(crawled, site, tab):
    sign_in(tab, crawled.url + "/admin/settings", crawled.key)
    tab.get_by_label("Pause in seconds").fill(".5")
    tab.get_by_label("Check pages again").uncheck()
    tab.get_by_role("button", name="Save manners").click()
    tab.get_by_role("link", name="Add a host").click()
    assert (crawled.client.settings().delay, crawled.client.settings().recrawl) == (0.5, False)

    tab.locator("[name=Host]").fill("Wiki.invalid")
    tab.locator("[name=User]").fill("ada")
    tab.get_by_role("button", name="Save host").click()
    expect(tab.get_by_role("alert")).to_have_text("A user needs a password.")
    tab.locator("[name=Password]").fill("hunter-two")
    tab.get_by_role("button", name="Save host").click()
    tab.get_by_role("link", name="Edit wiki.invalid").click()
    tab.get_by_label("Obey robots.txt").uncheck()
    tab.get_by_role("button", name="Save host").click()
    expect(tab.get_by_text("logs in as ada · ignores robots.txt")).to_be_visible()
    assert crawled.client.hosts()[0].has_password

    tab.get_by_role("link", name="Problems").click()
    tab.get_by_label("A URL, or a file").fill(site.url + "gone")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("Not in the index: answers 404")

    tab.get_by_role("link", name="Keys").click()
    tab.get_by_label("A tenant to add").fill("acme")
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Switch to acme").click()
    tab.get_by_label("Role").select_option("write")
    tab.get_by_role("button", name="Make the key").click()
    key = tab.locator(".secret").inner_text()
    assert crawled.request("GET", "/api/tables", key=key).json() == {"Tables": []}
    tab.get_by_role("button", name="Revoke").click()
    expect(tab.get_by_role("status")).to_have_text("The key is revoked.")
    assert crawled.request("GET", "/api/tables", key=key).status == 401


@pytest.mark.parametrize(
    ("scheme", "width"), [("light", 1280), pytest.param("dark", 360, marks=pytest.mark.long)]
)
def test_pages_are_accessible_and_fit_the_screen(crawled, tab, scheme, width):
    tab.emulate_media(color_scheme=scheme)
    tab.set_viewport_size({"width": width, "height": 800})
    sign_in(tab, crawled.url + "/admin", crawled.key)
    guide = crawled.client.search("prune").hits[0].id
    for path in ["/?q=orchard", f"/text?id={guide}&mark=prune", *(f"/admin{it}" for it in CONSOLE)]:
        assert tab.goto(crawled.url + path).ok
        tab.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
        assert not serious_violations(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path


def test_past_a_thousand_hits_the_page_asks_for_a_narrower_search(crawled, tab):
    crawled.client.put_many("Crates", [{"Id": n, "Text": f"crate {n}"} for n in range(1200)])
    tab.goto(crawled.url + "/?q=crate&page=500")
    expect(tab.get_by_role("heading", level=1)).to_have_text(re.compile("1,200 results, page 100"))
    expect(tab.get_by_text("To narrow the search")).to_be_visible()
    expect(tab.get_by_role("link", name="Next")).to_have_count(0)
