"""Keeps a wrong password from being tried until the account is locked."""

import fcntl
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from conf.logins import HostAccess

# The first refusal may be for one forbidden page. Accounts are commonly locked at the third.
MOST_REFUSALS = 2


class LoginRefusedError(Exception):
    """Nothing more may be asked of this host in this crawl. The text says why."""

    @classmethod
    def by(cls, host: str, access: HostAccess, cause: str) -> "LoginRefusedError":
        section = f'[crawl.hosts."{host}"]'
        if not access.has_secrets:
            return cls(f"{host} needs a login ({cause}). Set user and password in {section}.")
        keys = "user and password" if access.user else "headers and cookies"
        return cls(
            f"{host} refused the login ({cause}). Its crawl has stopped so that the account is not "
            f"locked, and nothing was removed. Check {keys} in {section}."
        )


class Refusals:
    """One crawl's count of refusals by one host, which stays locked while it is held."""

    def __init__(self, file: TextIO, crawl: str) -> None:
        self._file, self._crawl = file, crawl
        file.seek(0)
        counted_crawl, _, count = file.read().rpartition(" ")
        self.count = int(count) if counted_crawl == crawl and count.isdecimal() else 0

    def set(self, count: int) -> None:
        self.count = count
        self._file.truncate(0)
        self._file.write(f"{self._crawl} {count}")


class Guard:
    """Makes all threads and spiders of a crawl take turns with a login that is in doubt."""

    def __init__(self, folder: Path, host: str, crawl: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / f"login-{hashlib.sha256(host.encode()).hexdigest()[:16]}"
        self._crawl = crawl

    @contextmanager
    def turn(self) -> Iterator[Refusals]:
        with self._path.open("a+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield Refusals(file, self._crawl)
