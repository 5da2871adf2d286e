"""The wheel, installed in an environment that cannot see the checkout."""

import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from pylucene.build import ROOT
from support.servers import Server

PACKAGES = ("cli", "conf", "crawler", "engine", "findwell", "runtime", "tools", "webapp")
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]

pytestmark = pytest.mark.long


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    return next(folder.glob("findwell-*.whl"))


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    """The `findwell` command. Dependencies are borrowed from the running environment."""
    folder = tmp_path_factory.mktemp("environment")
    venv.create(folder)
    install = ["--python", folder / "bin/python", "install", "--no-deps", "--no-compile", wheel]
    subprocess.run([*PIP, *install], check=True)
    # The .pth files of a folder added this way are not read, so the checkout stays hidden.
    packages = next(folder.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin/findwell"


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    sources = {
        str(path.relative_to(ROOT))
        for package in PACKAGES
        for path in (ROOT / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if Path(name).parts[0] in PACKAGES}
    assert packed == sources


def test_the_installed_command_serves_and_searches_a_document(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("support.servers.COMMAND", [installed])
    (tmp_path / "files").mkdir()
    (tmp_path / "files/memo.rtf").write_text(r"{\rtf1\ansi\pard The heron stands still.\par}")
    with Server(tmp_path / "server") as server:
        crawl = server.run("crawl", "files")
        assert crawl.returncode == 0, crawl.stderr
        [hit] = server.client.search("heron").hits
        assert hit.body.strip() == "The heron stands still."
        assert server.request("GET", "/?q=heron").status == 200


def test_the_installed_lucene_is_the_wheels_own(installed, tmp_path):
    script = "import lucene; lucene.initVM(); print(lucene.CLASSPATH)"
    python = installed.with_name("python")
    classpath = subprocess.check_output([python, "-c", script], cwd=tmp_path, text=True)
    assert "lucene-core" in classpath
    assert all(Path(jar).is_relative_to(installed.parents[1]) for jar in classpath.split(":"))
