"""Product files that are imported with no options are found, narrowed, sorted and read."""

import re
from functools import cache
from typing import NamedTuple

import pytest
from playwright.sync_api import expect

from findwell import NewKey
from support import shops
from support.visitors import serious_violations
from support.websites import Answer, Website, page

SETTINGS = "[web]\nembed_origins = ['*']\n"
PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


class Shop(NamedTuple):
    """A file, and what the page should call its brand and its price."""

    write: object
    file: str
    rows: int
    brand: str
    price: str


SHOPS = {
    "Plain": Shop(shops.plain, "plain.csv", 10_000, "Brand", "Price"),
    "Export": Shop(shops.shop_export, "export.csv", 3000, "Vendor", "Variant Price"),
    "Feed": Shop(shops.feed, "feed.jsonl", 2000, "Maker", "Price"),
    "Large": Shop(shops.plain, "large.csv", 100_000, "Brand", "Price"),
}
USUAL = ["Plain", "Export", "Feed"]


@pytest.fixture(scope="module")
def site():
    picture = Answer(PICTURE, headers={"Content-Type": "image/svg+xml"})
    with Website({"/pictures/*": picture, "/p/*": page("For sale.")}) as website:
        yield website


def stock(server, site, folder, table):
    shop = SHOPS[table]
    shop.write(path := folder / shop.file, shop.rows, site.origin)
    imported = server.run("import", table, path)
    assert imported.returncode == 0, imported.stderr


@pytest.fixture(scope="module")
def stocked(own_server, site, tmp_path_factory):
    for table in USUAL:
        stock(own_server, site, tmp_path_factory.mktemp("shop"), table)
    return own_server


@cache
def all_brass_lamps(table):
    return [it for it in shops.products(SHOPS[table].rows) if it["name"].startswith("Brass lamp")]


def brass_lamps(table, brands, least=0):
    """The cheapest first."""
    wanted = [it for it in all_brass_lamps(table) if it["brand"] in brands and it["price"] >= least]
    return sorted(wanted, key=lambda it: it["price"])


@pytest.mark.parametrize("width", [pytest.param(1280, marks=pytest.mark.long), 360])
@pytest.mark.parametrize("table", [*USUAL, pytest.param("Large", marks=pytest.mark.long)])
def test_products_are_found_narrowed_sorted_and_read(stocked, site, tab, table, width, tmp_path):
    if table not in [it.name for it in stocked.client.tables()]:
        stock(stocked, site, tmp_path, table)
    shop, hits, count = SHOPS[table], tab.locator(".hits > li"), tab.locator(".count")
    tab.set_viewport_size({"width": width, "height": 740})
    tab.goto(stocked.url)
    tab.get_by_role("link", name=table).click()
    tab.get_by_role("combobox", name="Search").press_sequentially("brass lam")
    expect(hits.first.get_by_role("heading")).to_contain_text("Brass lamp")
    tab.keyboard.type("p\n")
    tab.wait_for_url(f"**/?q=brass+lamp&table={table}")
    tab.get_by_label("Sort by").select_option(label=f"{shop.price}, lowest first")
    expect(count).to_contain_text(f"{len(brass_lamps(table, shops.BRANDS)):,} results")

    if width < 900:
        tab.get_by_role("button", name="Filters").click()
    brands = tab.get_by_role("group", name=shop.brand)
    offered = brands.locator("label").all_text_contents()
    chosen = [label.split()[0] for label in offered[:2]]
    for number, brand in enumerate(chosen, start=1):
        brands.get_by_label(brand).check()
        expect(count).to_contain_text(f"{len(brass_lamps(table, chosen[:number]))} results")
        expect(brands.get_by_label(brand)).to_be_focused()
    assert brands.locator("label").all_text_contents() == offered
    tab.get_by_label(f"{shop.price} from").fill("20")
    tab.keyboard.press("Enter")
    wanted = brass_lamps(table, chosen, 20)
    expect(count).to_contain_text(f"{len(wanted)} results")
    assert table != "Feed" or not serious_violations(tab)
    if width < 900:
        tab.get_by_role("button", name=f"Show {len(wanted)} results").click()

    tab.reload()
    for label in (*chosen, "From 20"):
        expect(tab.get_by_role("link", name=re.compile(f"Remove .*{label}"))).to_be_in_viewport(
            ratio=1
        )
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    cheapest = wanted[0]
    expect(hits.first.get_by_role("heading")).to_have_text(cheapest["name"])
    for text in (f"{shop.price} {cheapest['price']:.2f}", cheapest["about"]):
        expect(hits.first).to_contain_text(text)
    if table == "Export":
        expect(hits.first.locator("img")).to_have_js_property("naturalWidth", 9)
    hits.first.get_by_role("link", name=cheapest["name"]).click()
    if table == "Export":
        expect(tab.locator(".record")).to_contain_text(f"Type {cheapest['category']}")
        expect(tab.locator(".text")).to_have_text(f"New. {cheapest['about']}")
        expect(tab.locator(".picture")).to_have_js_property("naturalWidth", 9)
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert not any("Referer" in visit.headers for visit in site.visits if ".png" in visit.path)
    else:
        tab.wait_for_url(f"{site.origin}/p/{cheapest['number']}")


def test_a_hit_shows_the_field_that_matched(stocked, tab):
    tab.goto(stocked.url + "/?q=kitchen&table=Export")
    expect(tab.locator(".shown mark").first).to_have_text("Kitchen")


def test_back_undoes_a_tick(stocked, tab):
    tab.goto(stocked.url + "/?q=lamp")
    every = tab.locator(".count").inner_text().partition(" in")[0]
    tab.get_by_role("checkbox", name="Feed").check()
    tab.wait_for_url("**table=Feed")
    tab.go_back()
    expect(tab.locator(".count")).to_contain_text(every)
    expect(tab.get_by_role("checkbox", name="Feed")).not_to_be_checked()


def test_narrowing_and_sorting_work_on_a_phone_without_javascript(stocked, browser):
    phone = {"viewport": {"width": 360, "height": 740}, "java_script_enabled": False}
    with browser.new_context(**phone) as context:
        tab = context.new_page()
        tab.goto(stocked.url + "/?q=brass+lamp&table=Plain")
        tab.get_by_label("Sort by").select_option("Price")
        tab.get_by_role("button", name="Sort", exact=True).click()
        tab.wait_for_url("**sort=Price")
        tab.get_by_role("button", name="Filters").click()
        box = tab.get_by_role("group", name="Brand").get_by_role("checkbox").first
        brand = box.get_attribute("value")
        box.check()
        tab.get_by_role("button", name="Apply", exact=True).click()
        expect(tab.locator(".hits h2").first).to_have_text(brass_lamps("Plain", [brand])[0]["name"])
        expect(tab.get_by_role("link", name=f"Remove Brand: {brand}")).to_be_in_viewport()


# Last, since a search key ends the local user's reading.
def test_the_box_shows_a_product_and_opens_its_record_in_place(stocked, site, tab):
    key = stocked.client.create_key(NewKey(role="search", tables=["Export"])).key
    tag = f'<script src="{stocked.url}/embed.js" data-key="{key}"></script>'
    site.pages["/host"] = Answer(f'<html lang="en"><title>Shop</title><main>{tag}</main>')
    [product] = [it for it in shops.products(SHOPS["Export"].rows) if it["number"] == 1234]
    tab.goto(site.url + "host")
    tab.get_by_role("searchbox").fill(product["name"])
    hit = tab.get_by_role("listitem").first
    expect(hit).to_contain_text(f"{product['price']:.2f}")
    expect(hit.locator("img")).to_have_js_property("naturalWidth", 9)
    tab.keyboard.press("ArrowDown")
    expect(hit.get_by_role("button", name=product["name"])).to_be_focused()
    tab.keyboard.press("Enter")
    expect(hit.locator(".record")).to_contain_text(product["category"])
    expect(hit.locator(".record")).to_contain_text(f"New. {product['about']}")
    assert not serious_violations(tab)
