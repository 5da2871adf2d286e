"""Runs PostgreSQL, from Debian's package, on loopback."""

import os
import secrets
import shutil
import signal
import subprocess
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import psycopg

from bench.processes import BenchError, Daemon, free_port, unprivileged

_USER = "findwell"


class PostgresServer:
    """One server with its files under `folder`. Use it in `with`.

    PostgreSQL refuses to run as root. Root runs it as `nobody`, who must be able to enter the
    folders above `folder`.
    """

    daemon: Daemon

    def __init__(self, folder: Path) -> None:
        if not (programs := _programs()):
            raise BenchError("This needs PostgreSQL: sudo apt-get install postgresql")
        self._programs = programs
        self.folder = folder
        self.data = folder / "data"
        self.port = free_port()
        self._env = {"PATH": os.defpath}
        password_file = folder / "password"
        if not self.data.exists():
            self._initialise(password_file)
        self.password = password_file.read_text()
        self.url = f"postgresql://{_USER}:{self.password}@127.0.0.1:{self.port}/postgres"

    @staticmethod
    def is_installed() -> bool:
        return _programs() is not None

    def start(self) -> None:
        settings = {
            "listen_addresses": "127.0.0.1",
            "port": self.port,
            "unix_socket_directories": "",
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        self.daemon = Daemon(
            [self._programs / "postgres", "-D", self.data, *options],
            self.folder / "postgres.log",
            self._env,
            cwd=self.folder,
            **unprivileged(),
        )
        self.daemon.wait_until(self._is_ready)

    def stop(self) -> None:
        """SIGTERM would wait for every client to leave."""
        self.daemon.process.send_signal(signal.SIGINT)
        self.daemon.process.wait()

    def new_database(self, options: str = "") -> str:
        return create_database(self.url, options)

    def _is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True

    def _initialise(self, password_file: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        password_file.write_text(secrets.token_hex(12))
        if os.geteuid() == 0:
            shutil.chown(self.folder, "nobody")
        options = [f"--username={_USER}", f"--pwfile={password_file}", "--auth=scram-sha-256"]
        options += ["--encoding=UTF8", "--no-locale", "--no-sync"]
        done = subprocess.run(
            [self._programs / "initdb", "-D", self.data, *options],
            env=self._env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            **unprivileged(),
        )
        if done.returncode:
            raise BenchError(f"PostgreSQL could not make {self.data}: {done.stderr}")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def create_database(server_url: str, options: str = "") -> str:
    """The URL of a new, empty one. `options` are those of CREATE DATABASE."""
    name = f"findwell_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return urlsplit(server_url)._replace(path=name).geturl()


def _programs() -> Path | None:
    """The folder of the newest version. Debian keeps it off the PATH."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(found, key=lambda it: float(it.parts[-3]), default=shutil.which("initdb"))
    return Path(newest).resolve().parent if newest else None
