"""Documents and logins in whole crawls of web sites."""

import csv

import pytest

from findwell import SearchRequest
from support.documents import found, pdf, slow_archive
from support.intranet import BASIC, PASSWORD, USER, Certificate, Intranet
from support.paths import EXAMPLES
from support.websites import Answer, Website, page, wait_until


def links(*addresses):
    return "<html>" + "".join(f'<a href="{address}">link</a>' for address in addresses)


@pytest.mark.parametrize("over", ["disk", pytest.param("http", marks=pytest.mark.long)])
def test_the_public_documents(crawler, shared_data, tesseract, over):
    folder = shared_data / "documents"
    with (folder / "expected.tsv").open(encoding="utf-8") as listing:
        expected = list(csv.DictReader(listing, delimiter="\t"))
    names = [row["file"] for row in expected]
    untyped = {"Content-Type": "application/octet-stream"}
    files = {f"/{name}": Answer((folder / name).read_bytes(), 200, untyped) for name in names}
    with Website(files | {"/": page("", *names)}) as site:
        seed = (folder, "--exclude", ".tsv") if over == "disk" else (site.url,)
        output = crawler.crawl(*seed)
        assert "password-protected.pdf" in output.partition(" encrypted: ")[2]
        assert "password-protected.pdf" in found(crawler.client, "+password +protected")
        crawler.configure("[documents]\npasswords = ['guess', 'openpassword']")
        crawler.crawl(*seed)
    for row in expected:
        request = SearchRequest(phrase=f'"{row["phrase"]}"', select=["MimeType"])
        [hit] = crawler.client.search(request).hits
        assert (hit.id.rpartition("/")[2], hit.record["MimeType"]) == (
            row["file"],
            row["media_type"],
        )
    assert found(crawler.client, "type:pdf") == sorted(n for n in names if n.endswith(".pdf"))


def test_documents_on_a_site(crawler, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    crawler.env["TMPDIR"] = str(scratch)
    word = {"Content-Type": "application/msword"}
    named = word | {"Content-Disposition": "attachment; filename*=UTF-8''gr%C3%B6%C3%9Fe.pdf"}
    pages = {
        "/get?id=3": Answer(pdf("lantern"), 200, word),
        "/get?id=4": Answer(pdf("beacon"), 200, named),
        "/disguised.html": Answer(pdf("quay OPS-17")),
        "/enormous.pdf": Answer(bytes(2 << 20), 200, word),
        "/hollow.doc": Answer(b"", 200, word),
    }
    crawler.configure(
        f"download_mb = 1\n[plugins]\npath = ['{EXAMPLES}']\n"
        "enrichers = { Tickets = 'processors.find_tickets' }"
    )
    with Website(pages | {"/": page("See OPS-18.", *pages)}) as site:
        output = crawler.crawl(site.url)
    records = crawler.records(site)
    assert crawler.find(site, "lantern") == ["/get?id=3"]
    assert crawler.find(site, "type:pdf") == sorted(set(pages) - {"/hollow.doc"})
    assert records["/get?id=4"]["Title"] == "größe.pdf"
    assert (records["/"]["Tickets"], records["/disguised.html"]["Tickets"]) == (
        ["OPS-18"],
        ["OPS-17"],
    )
    for name, reason in {"enormous.pdf": "too_large", "hollow.doc": "empty"}.items():
        assert name in output.partition(f" {reason}: ")[2]
        assert crawler.find(site, name.partition(".")[0]) == [f"/{name}"]
    wait_until(lambda: not any(scratch.iterdir()))  # Tika's worker may be the last to end


def test_a_slow_file_does_not_hold_up_the_crawl(crawler):
    chain = {f"/{number}": page(f"step {number}", f"/{number + 1}") for number in range(5)}
    slow = Answer(slow_archive(), 200, {"Content-Type": "application/zip"})
    with Website(chain | {"/": page("", "/slow.zip", "/0"), "/slow.zip": slow}) as site:
        process = crawler.start(site.url)
        wait_until(lambda: "/4" in crawler.records(site))
        assert "/slow.zip" not in crawler.records(site)
        process.terminate()
        process.communicate()


def test_an_ntlm_intranet(crawler, accounts, tmp_path):
    pages = {f"/{number}": f"<html>page {number}" for number in range(30)}
    pages |= {"/plan.pdf": pdf("lantern"), "/secret": 401, "/closed": 403}
    crawler.configure(
        f"[crawl.hosts.'127.0.0.1']\nuser = '{USER}'\npassword = {{ env = 'INTRANET_PASSWORD' }}\n"
        "ca_file = 'ca.pem'"
    )
    with Intranet(pages | {"/": links(*pages)}, ["Negotiate"], Certificate(tmp_path)) as site:
        crawl = (site.url, "--spiders", "2", "--delay", "0")
        assert "INTRANET_PASSWORD, which is not set" in crawler.crawl(site.url, status=1)
        crawler.env["INTRANET_PASSWORD"] = PASSWORD
        assert "2 forbidden" in crawler.crawl(*crawl)
        assert site.wrong_passwords == 0
        crawler.env["INTRANET_PASSWORD"] = "hunter2"
        output = crawler.crawl(*crawl, status=1)
    assert "Error: 127.0.0.1 refused the login" in output
    assert 1 <= site.wrong_passwords <= 2
    assert crawler.client.table("Pages").count == 32
    assert found(crawler.client, "lantern") == ["plan.pdf"]
    written = [file.read_bytes() for file in crawler.data.rglob("*") if file.is_file()]
    for secret in (PASSWORD.encode(), b"hunter2"):
        assert not any(secret in content for content in [output.encode(), *written])


def test_secrets_do_not_follow_a_redirect_to_another_host(crawler):
    with Intranet({"/there": "<html>quince"}, ["Basic"]) as other:
        elsewhere = f"{other.url}/there"
        pages = {"/": links("/away"), "/away": ("redirect", elsewhere)}
        with Intranet(pages | {"/robots.txt": ("redirect", elsewhere)}, ["Basic"]) as site:
            crawler.configure(
                f"[crawl.hosts.'{site.authority}']\nuser = '{USER}'\npassword = '{PASSWORD}'\n"
                "headers = { X-Token = 't0ken' }\ncookies = { session = 'fixed' }"
            )
            crawler.crawl(site.url, "--domain", "127.0.0.1")
    assert any(headers.get("Authorization") == BASIC for _, headers in site.requests)
    assert [path for path, _ in other.requests].count("/there") == 2
    for _, headers in other.requests:
        assert {"Authorization", "X-Token", "Cookie"}.isdisjoint(headers)
