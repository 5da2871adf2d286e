"""`findwell crawl FOLDER`, against a real server."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import unquote

import pytest

from conf.settings import SettingsError
from crawler.model.file_urls import folder_seed
from support.documents import archive, bomb, found, pdf, sheet, write
from support.paths import EXAMPLES, ROOT
from support.processes import tika_workers
from support.websites import wait_until


def records(crawler, folder):
    start = f"{folder.as_uri()}/"
    return {unquote(r["Id"].removeprefix(start)): r for r in crawler.client.records("Pages")}


def stamps(crawler, folder):
    return {name: record["Stamp"] for name, record in records(crawler, folder).items()}


def test_what_a_first_crawl_takes(crawler, folder, tmp_path):
    files = {
        "lot#7.txt": "pewter",
        "lot#8 größe 5%.txt": "bronze",
        "why?/a%20b\n.txt": "copper",
        os.fsdecode(b"caf\xe9.txt"): "nickel",
        "box/note.txt": "thistle",
        "2031_HarbourBudget_draft.txt": "nothing here",
        "page.html": "<!doctype html><title>Quay</title><p>meadow<script>quux</script>",
    }
    unwanted = [".env", ".git/config", "~$lock.docx", "THUMBS.DB", "drafts/a.txt", "data/a.txt"]
    write(folder, files | dict.fromkeys(unwanted, "walnut"))
    write(tmp_path, {"outside/a.txt": "walnut"})
    (folder / "box/again").symlink_to(".")
    (folder / "door").symlink_to(tmp_path / "outside")
    (folder / "window.txt").symlink_to(tmp_path / "outside/a.txt")
    os.mkfifo(folder / "pipe")
    (folder / "findwell.toml").write_text("# walnut\n[crawl.seeds.'.']\ngroups = ['staff']")
    places = ("--data", folder / "data", "--config", folder / "findwell.toml")
    output = crawler.crawl(folder, "--exclude", "/drafts/", *places)
    assert "7 indexed" in output
    assert "3 link" in output
    for word, name in {
        "pewter": "lot#7.txt",
        "bronze": "lot#8 größe 5%.txt",
        "copper": "a%20b\n.txt",
        "nickel": "caf\ufffd.txt",
        "thistle": "note.txt",
        "meadow": "page.html",
        **dict.fromkeys(
            ["harbour budget", "harbourbudget", "draft"], "2031_HarbourBudget_draft.txt"
        ),
    }.items():
        assert found(crawler.client, word) == [name]
    assert found(crawler.client, "walnut quux") == []
    note = records(crawler, folder)["box/note.txt"]
    assert (note["Title"], note["Groups"]) == ("note.txt", ["staff"])
    assert note["Folders"][-1] == f"{folder}/box/"


def test_a_formatted_cell_is_found_by_its_plain_number(crawler, folder):
    cells = {7: "0", 250000: "#,##0", 48250.75: "#,##0.00", 31250.5: '"$"#,##0.00'}
    write(folder, {"budget.xlsx": sheet(cells)})
    crawler.crawl(folder)
    assert "48,250.75" in records(crawler, folder)["budget.xlsx"]["Text"]
    assert [found(crawler.client, str(it)) for it in cells] == [["budget.xlsx"]] * len(cells)


def test_a_recrawl_follows_changes_and_rewrites_nothing_else(crawler, folder):
    names = ("same", "touched", "edited", "moved", "gone/last", "excluded")
    write(folder, {f"{name}.txt": name for name in names})
    crawler.crawl(folder)
    before, old = stamps(crawler, folder), (folder / "edited.txt").stat()
    (folder / "touched.txt").touch()
    (folder / "edited.txt").write_text("quince")  # of the same size, with its old time put back
    os.utime(folder / "edited.txt", ns=(old.st_atime_ns, old.st_mtime_ns))
    (folder / "moved.txt").rename(folder / "renamed.txt")
    (folder / "gone/last.txt").unlink()
    assert "3 removed" in crawler.crawl(folder, "--exclude", "excluded")
    after = stamps(crawler, folder)
    assert set(after) == {"same.txt", "touched.txt", "edited.txt", "renamed.txt"}
    assert [name for name in after if after[name] == before.get(name)] == [
        "same.txt",
        "touched.txt",
    ]
    assert found(crawler.client, "quince") == ["edited.txt"]
    crawler.client.drop("Pages")
    crawler.crawl("--due")
    assert set(stamps(crawler, folder)) == set(after)


def test_unchanged_and_moved_files_need_no_tika(crawler, folder):
    write(folder, {"a/plan.pdf": pdf("lantern", Producer="x" * 10_000), "b.pdf": pdf("quay")})
    crawler.crawl(folder)
    (folder / "a").rename(folder / "c")
    process = crawler.start(folder)
    workers = set()
    while process.poll() is None:
        workers.update(tika_workers(process.pid))
        time.sleep(0.02)
    assert "1 removed" in process.communicate()[0]
    assert not workers
    assert records(crawler, folder)["c/plan.pdf"]["Text"] == "lantern"


def test_a_missing_or_empty_folder_removes_nothing(crawler, folder):
    write(folder, {"a.txt": "thistle", "deep/b.txt": "thistle"})
    crawler.crawl(folder)
    shutil.rmtree(folder)
    assert "No such file or directory" in crawler.crawl(folder, status=1)
    write(folder, {".keep": ""})
    assert "not mounted" in crawler.crawl(folder, status=1)
    write(folder, {"a.txt": "thistle", "deep/b.txt": "thistle"})
    assert "1 too_deep" in crawler.crawl(folder, "--depth", "0")
    assert "1 over_budget" in crawler.crawl(folder, "--pages", "1")
    assert found(crawler.client, "thistle") == ["a.txt", "b.txt"]


def test_a_link_in_a_saved_seeds_place_leads_nowhere(crawler, folder, tmp_path):
    write(tmp_path, {"office/a.txt": "thistle", "private/b.txt": "thistle"})
    crawler.crawl(folder)
    shutil.rmtree(folder)
    folder.symlink_to(tmp_path / "private")
    for saved in ([], [f"{folder.as_uri()}/"]):  # `findwell serve` names it in the second way
        assert "symbolic link" in crawler.crawl(*saved, status=1)
    assert found(crawler.client, "thistle") == ["a.txt"]


def test_a_files_name_is_not_taken_for_a_host(tmp_path):
    write(tmp_path, {"report.pdf": "x"})
    assert folder_seed("report.pdf", tmp_path).startswith("file:")


def test_broken_files_are_reported_and_found_by_name(crawler, folder):
    files = {"hollow.pdf": b"", "halved.pdf": pdf("x")[:-200], "endless.zip": bomb()}
    write(folder, files | {"enormous.txt": "lantern " * 200_000})
    crawler.configure("download_mb = 1\n[documents]\nexpanded_mb = 20")
    output = crawler.crawl(folder)
    reasons = {"hollow.pdf": "empty", "halved.pdf": "damaged", "endless.zip": "expands"}
    for name, reason in (reasons | {"enormous.txt": "too_large"}).items():
        assert name in output.partition(f" {reason}: ")[2].splitlines()[1]
        assert found(crawler.client, name.partition(".")[0]) == [name]
    crawler.configure("download_mb = 2\n[documents]\nexpanded_mb = 20")
    crawler.crawl(folder)
    assert found(crawler.client, "lantern") == ["enormous.txt"]


@pytest.mark.long
def test_killing_tika_and_then_the_spider_loses_no_file(crawler, folder):
    filler = {f"{number}.txt": "x" for number in range(60)}
    write(folder, {f"{n}.zip": archive(filler | {"a.pdf": pdf("lantern")}) for n in range(60)})
    process = crawler.start(folder)

    def done():
        with crawler.state() as database:
            return database.value("SELECT visited FROM runs") or 0

    wait_until(done)
    workers = wait_until(lambda: tika_workers(process.pid))
    spider = int(Path(f"/proc/{workers[0]}/stat").read_text().split()[3])
    for worker in workers:
        os.kill(worker, signal.SIGKILL)
    wait_until(lambda: set(tika_workers(process.pid)) - set(workers))
    os.kill(spider, signal.SIGKILL)
    output = process.communicate()[0]
    assert process.returncode == 0, output
    assert len(found(crawler.client, "lantern")) == 60


def test_while_tika_is_away_old_text_stays(crawler, folder):
    write(folder, {"a.pdf": pdf("lantern")})
    crawler.crawl(folder)
    write(folder, {"a.pdf": pdf("beacon"), "b.txt": "quay"})
    crawler.configure(f"[documents]\ntika_url = '{crawler.client.url}'")  # which is no Tika
    assert "documents.tika_url answered with 404" in crawler.crawl(folder, status=1)
    assert found(crawler.client, "lantern quay") == ["a.pdf", "b.txt"]
    crawler.configure()
    crawler.crawl(folder)
    assert found(crawler.client, "beacon") == ["a.pdf"]


def test_a_seed_inside_another_keeps_its_own_groups(crawler, folder):
    write(folder, {"a.txt": "x", "people/b.txt": "x"})
    crawler.crawl(folder)
    crawler.configure(
        "[crawl.seeds.'office/people']\ngroups = ['people']\n"
        f"[plugins]\npath = ['{EXAMPLES}']\n"
        "enrichers = { Tickets = 'processors.find_tickets' }"
    )
    write(folder, {"people/c.txt": "OPS-17"})
    crawler.crawl(folder)
    held = records(crawler, folder)
    groups = {name: record.get("Groups") for name, record in held.items()}
    assert groups == {"a.txt": None, "people/b.txt": ["people"], "people/c.txt": ["people"]}
    assert held["people/c.txt"]["Tickets"] == ["OPS-17"]


def test_scrapy_crawl_files(crawler, folder):
    write(folder, {"a.txt": "thistle"})

    def scrapy(path):
        command = [sys.executable, "-m", "scrapy", "crawl", "files", "-a", f"path={path}"]
        root = ROOT
        return subprocess.run(command, cwd=root, env=crawler.env, capture_output=True, text=True)

    assert scrapy(folder).returncode == 0
    assert found(crawler.client, "thistle") == ["a.txt"]
    refused = scrapy(folder / "a.txt")
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "a.txt is not a folder" in refused.stderr


@pytest.mark.parametrize(
    ("given", "seed"),
    [
        ("/srv/my files", "file:///srv/my%20files/"),
        ("/srv/a/../lot#7/", "file:///srv/lot%237/"),
        ("FILE://localhost/srv/my%20files", "file:///srv/my%20files/"),
        ("/", "file:///"),
        ("SMB://Files:445/Office/lot#7 a", "smb://files/Office/lot%237%20a/"),
        ("\\\\files\\Office\\5%20", "smb://files/Office/5%2520/"),
        ("example.org", None),
        ("https://example.org/", None),
    ],
)
def test_spellings_of_a_seed(given, seed, tmp_path):
    assert folder_seed(given, tmp_path) == seed
    assert seed is None or folder_seed(seed, tmp_path) == seed


@pytest.mark.parametrize(
    "given", ["smb://files", "smb://a:hunter2@files/b", "smb://files/a/../b", "file://files/a"]
)
def test_bad_seeds(given, tmp_path):
    with pytest.raises(SettingsError) as raised:
        folder_seed(given, tmp_path)
    assert "hunter2" not in str(raised.value)
