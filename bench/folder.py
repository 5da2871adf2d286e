"""`python -m bench.folder`: rechecking an unchanged folder, against `find -printf %T@`."""

import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from bench.findwell_server import COMMAND, FindwellServer
from bench.processes import BenchError, scratch_folder
from bench.report import Figures, Target
from conf.pages import PAGES

_FILES_PER_FOLDER = 100
_SECONDS = "Seconds"
_FIND, _SERVED, _ALONE = "find", "Recheck, server running", "Recheck, no server"


def fill(folder: Path, count: int) -> None:
    for number in range(count):
        shelf = number // _FILES_PER_FOLDER
        parent = folder / f"cabinet {shelf // 30}" / f"shelf {shelf}"
        if number % _FILES_PER_FOLDER == 0:
            parent.mkdir(parents=True)
        (parent / f"minutes {number}.txt").write_text(f"Minutes of meeting {number}.\n")


def timed(command: Sequence[str | Path], env: Mapping[str, str]) -> tuple[float, str]:
    started = time.perf_counter()
    result = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if result.returncode:
        raise BenchError(result.stdout + result.stderr)
    return seconds, result.stdout


@click.command(help=__doc__)
@click.option("--files", default=100_000, show_default=True)
@click.option("--runs", default=3, show_default=True)
def main(files: int, runs: int) -> None:
    figures = Figures()
    with scratch_folder() as scratch:
        folder, server = scratch / "office", FindwellServer(scratch / "findwell")
        fill(folder, files)

        def crawl(subject: str, verdict: str) -> None:
            seconds, report = timed([*COMMAND, "crawl", folder], server.env)
            if f"{files:,} {verdict}:" not in report:
                raise BenchError(f"Not every file was {verdict}:\n{report}")
            figures.add(_SECONDS, subject, seconds)

        with server:
            crawl("First crawl", "indexed")
            if server.client.table(PAGES).count != files:
                raise BenchError("The server does not hold every file.")
            server.daemon.wait_until_idle()
            for _ in range(runs):
                figures.add(
                    _SECONDS, _FIND, timed(["find", folder, "-printf", "%T@"], server.env)[0]
                )
                crawl(_SERVED, "unchanged")
        for _ in range(runs):
            crawl(_ALONE, "unchanged")
    figures.print()
    figures.print_targets(
        Target(f"{subject} / find", (_SECONDS, subject), (_SECONDS, _FIND), at_most=30)
        for subject in (_SERVED, _ALONE)
    )


if __name__ == "__main__":
    main()
