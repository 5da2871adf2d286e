"""Whole crawls behind a login form, by several spider processes."""

import subprocess
import sys
from collections import Counter
from types import SimpleNamespace

import pytest

from support import django_admin
from support.portal import PASSWORD, USER, Portal
from support.websites import Answer


@pytest.fixture
def admin(tmp_path):
    command = [sys.executable, django_admin.__file__, tmp_path]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, **pipes) as process:
        host = f"127.0.0.1:{int(process.stdout.readline())}"
        yield SimpleNamespace(host=host, origin=f"http://{host}", url=f"http://{host}/admin/")


@pytest.mark.long
def test_djangos_admin_is_crawled_through_the_end_of_a_session(admin, crawler, tmp_path):
    def crawl(password, status):
        crawler.configure(
            f'spiders = 2\nconnections = 2\n[crawl.hosts."{admin.host}"]\nlogin = "form"\n'
            f'user = "{django_admin.USER}"\npassword = "{password}"\nobey_robots_tags = false\n'
        )
        (log := tmp_path / "requests").write_text("")
        (tmp_path / "end_after").write_text("5")
        excluded = [it for word in ("?", "/delete/", "/history/") for it in ("--exclude", word)]
        output = crawler.crawl(admin.url, "--delay", "0", *excluded, status=status)
        return output, Counter(log.read_text().splitlines())

    _, requests = crawl(django_admin.PASSWORD, 0)
    records = crawler.records(admin)
    for number in range(1, django_admin.GROUPS + 1):
        assert f"guild{number} " in records[f"/admin/auth/group/{number}/change/"]["Title"]
    assert "/admin/password_change/" in records
    assert not any("Log in" in record["Title"] for record in records.values())
    assert any("/change/ 302" in line for line in requests), "the session did not end"
    assert {it: n for it, n in requests.items() if "POST" in it} == {"POST /admin/login/ 302": 2}
    assert not any("logout" in line for line in requests)

    output, requests = crawl("a wrong one", 1)
    assert "refused the login" in output and "a wrong one" not in output
    assert 1 <= requests["POST /admin/login/ 200"] <= 2
    assert crawler.records(admin) == records


def test_a_site_that_hides_its_pages_loses_only_those_that_are_gone(crawler):
    with Portal(count=6) as portal:
        portal.to_guests = lambda path: Answer("", 404)
        portal.texts["/"] += '<a href="/login">Account</a>'
        portal.texts["/p5"] += '<a href="/bye?token=1">Log out (ann)</a>'
        crawler.configure(
            f'spiders = 2\n[crawl.hosts."{portal.host}"]\nlogin = "form"\nlogin_url = "/login"\n'
            f'user = "{USER}"\npassword = "{PASSWORD}"\ndelay = 0'
        )
        crawler.crawl(portal.url)
        assert crawler.records(portal).keys() == portal.texts.keys()
        assert crawler.verdicts(portal)["/login"] == "login_form"

        del portal.texts["/p0"]
        portal.ends_after = {portal.served + 1}
        crawler.crawl(portal.url)
        assert crawler.records(portal).keys() == portal.texts.keys()
    assert len(portal.sent) == 2 and not portal.requests("/bye") + portal.requests("/do.php")


def test_a_login_and_the_checks_of_its_session_keep_the_sites_pace(crawler):
    delay = 0.1
    with Portal(count=0) as portal:
        portal.texts["/"] = "".join(f'<a href="/gone{n}">old</a>' for n in range(4))
        crawler.configure(
            f'connections = 1\n[crawl.hosts."{portal.host}"]\nlogin = "form"\nuser = "{USER}"\n'
            f'password = "{PASSWORD}"\ndelay = {delay}'
        )
        crawler.crawl(portal.url)
    *paced, last, check = portal.visits
    assert check.path == "/" and len(portal.requests("/gone")) == 4
    assert last.at - paced[0].at > 0.9 * delay * (len(paced) - 1)


JSON = {"Content-Type": "application/json"}
APPLICATION = """<div id=app></div><script>
const load = () => fetch("/api" + (location.hash.slice(1) || "/"), {
    headers: {Authorization: "Bearer " + localStorage.token}});
function showForm() {
    app.innerHTML = "Who are you? <input name=name><input type=password><button>Log in</button>";
    const [user, password, button] = app.children;
    button.onclick = async () => {
        const body = new URLSearchParams({name: user.value, secret: password.value});
        localStorage.token = await (await fetch("/token", {method: "POST", body})).text();
        show();
    };
}
async function show() {
    const answer = localStorage.token && await load();
    answer?.ok ? app.innerHTML = await answer.text() : showForm();
}
show();
</script>"""


def test_an_application_that_keeps_a_token_is_rendered_with_it(crawler, chromium):
    with Portal(count=2) as portal:

        def token(request):
            is_right = portal.read_form(request) == {"name": USER, "secret": PASSWORD}
            return Answer(portal.new_session()) if is_right else Answer("", 401)

        def data(request):
            if request.headers.get("Authorization", "").partition(" ")[2] not in portal.sessions:
                return Answer("", 401)
            if (path := request.path.removeprefix("/api")) == "/p1" and len(portal.sent) == 1:
                portal.sessions.clear()
                return Answer("", 401)
            links = "".join(f'<a href="#{it}">more</a>' for it in ("/p0", "/p1", "/hr", "/logout"))
            text = f"<p>The minutes of {path} were approved.</p>{links}<a href=#/bye>Log out</a>"
            return Answer("", 403) if path == "/hr" else Answer(text, headers=JSON)

        portal.pages = {"/": Answer(APPLICATION), "/token": token, "/api/*": data}
        crawler.configure(
            f'[crawl.hosts."{portal.host}"]\nlogin = "form"\nuser = "{USER}"\n'
            f'password = "{PASSWORD}"\ndelay = 0'
        )
        crawler.crawl(portal.url)
    records = crawler.records(portal)
    assert sorted(records) == ["/", "/#/p0", "/#/p1"]
    assert "minutes of /p1" in records["/#/p1"]["Text"]
    assert crawler.verdicts(portal)["/#/hr"] == "login_form"
    assert len(portal.sent) == 2 and not portal.requests("/api/logout")
