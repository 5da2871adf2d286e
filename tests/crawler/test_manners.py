"""How hard a crawl leans on a host."""

import ssl
import subprocess
import time

from websites import Answer, Website, page, redirect


def fill(site, count, answer=lambda request: page(request.path)):
    site.pages |= {"/": page("home", *(f"/p{n}" for n in range(count))), "/p*": answer}


def seconds_for(site, prefix="/p"):
    """From the first such request to the last. A busy machine can only lengthen it much."""
    times = [visit.at for visit in site.visits if visit.path.startswith(prefix)]
    return times[-1] - times[0]


def test_crawl_delay_holds_over_all_spiders(crawler, site):
    fill(site, 8)
    site.pages["/robots.txt"] = redirect("/rules.txt")
    site.pages["/rules.txt"] = Answer("User-agent: findwell\nCrawl-delay: 0.25")
    crawler.crawl(site.url, "--spiders", 2, "--delay", 0)
    assert len(site.requests("/p")) == 8
    assert seconds_for(site) > 6 * 0.25
    assert site.requests("/robots.txt") == ["/robots.txt"]


def test_a_slow_host_gets_longer_pauses(crawler, site):
    def slowly(request):
        time.sleep(0.3)
        return page(request.path, *(f"/p{n}" for n in range(8)))

    site.pages |= {"/*": slowly}
    crawler.crawl(site.url)
    assert seconds_for(site) > 7 * 0.1  # the shortest pause, 0.01, would give a tenth of this


def test_a_host_that_wants_a_long_pause_is_left_for_later(crawler, site):
    fill(site, 30, Answer("", 503, {"Retry-After": 3600}))
    output = crawler.crawl(site.url, "--delay", 0.1)
    assert len(site.requests("/p")) < 10
    assert "30 busy" in output
    site.visits.clear()
    assert "asked for a pause" in crawler.crawl(site.url, status=1)
    assert site.visits == []


def test_a_host_that_is_down_is_not_asked_for_every_page(crawler, site):
    fill(site, 400, Answer("", 502))
    assert "host_down" in crawler.crawl(site.url, "--delay", 0)
    assert len(site.requests("/p")) < 300


def test_robots_txt_that_fails_forbids_unless_the_host_is_exempt(crawler, site):
    site.pages |= {"/robots.txt": Answer("", 500), "/": page("home")}
    crawler.crawl(site.url, status=1)
    assert set(site.requests()) == {"/robots.txt"}
    crawler.configure('[crawl.hosts."127.0.0.1"]\nobey_robots = false')
    crawler.crawl(site.url)
    assert set(crawler.records(site)) == {"/"}


def test_certificates_are_checked(crawler, tmp_path):
    pem = tmp_path / "self-signed.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *request.split(), "-keyout", pem, "-out", pem]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    with Website({"/": page("home")}, tls) as site:
        assert "certificate" in crawler.crawl(site.url, status=1)
    assert site.visits == []
