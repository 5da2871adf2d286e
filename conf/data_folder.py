"""The data folder's small files: its locks, its owner's address and the admin key.

Locks are `flock`s, which end with their process however it dies.
"""

import fcntl
import os
import secrets
import tempfile
from pathlib import Path
from typing import BinaryIO

import msgspec

from conf.settings import SettingsError


class Address(msgspec.Struct):
    url: str
    pid: int
    private: bool


class DataFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.admin_key_file = path / "admin.key"
        self.log_file = path / "private-server.log"
        self._run = path / "run"
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._run.mkdir(exist_ok=True)
            (self._run / "owner.lock").touch()
        except OSError as error:
            message = f"Cannot use {path} as the data folder: {error.strerror}."
            raise SettingsError(f"{message} Name another with --data.") from None

    def lock(self, name: str, *, shared: bool = False, wait: bool = False) -> BinaryIO | None:
        """Take a lock, held until the returned file closes; None if another process has it.

        `owner` is held by the server that has the records open, `serve` by `findwell serve` from
        its start, `starting` by the client that starts a private server, and `clients` by all.
        """
        file = (self._run / f"{name}.lock").open("ab")
        mode = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        try:
            fcntl.flock(file, mode if wait else mode | fcntl.LOCK_NB)
        except BlockingIOError:
            file.close()
            return None
        return file

    def is_held(self, name: str) -> bool:
        """Whether a process holds this lock exclusively."""
        probe = self.lock(name, shared=True)
        if probe:
            probe.close()
        return probe is None

    def address(self) -> Address | None:
        """Where the owner answers, if there is an owner and it has said so."""
        if not self.is_held("owner"):
            return None
        try:
            return msgspec.json.decode((self._run / "address.json").read_bytes(), type=Address)
        except FileNotFoundError:
            return None

    def publish(self, address: Address) -> None:
        self._draft(msgspec.json.encode(address)).replace(self._run / "address.json")

    def withdraw(self) -> None:
        (self._run / "address.json").unlink(missing_ok=True)

    def admin_key(self) -> str:
        """The stored key, made now if there is none."""
        if not self.admin_key_file.exists():
            draft = self._draft(secrets.token_hex(24).encode() + b"\n")
            try:
                os.link(draft, self.admin_key_file)  # fails if another process was first
            except FileExistsError:
                pass
            finally:
                draft.unlink()
        if key := self.admin_key_file.read_text(encoding="utf-8-sig").strip():
            return key
        raise SettingsError(f"{self.admin_key_file} is empty. Delete it to get a new key.")

    def _draft(self, content: bytes) -> Path:
        """A whole file of mode 0600, ready to be moved into place."""
        with tempfile.NamedTemporaryFile(dir=self._run, delete=False) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        return Path(file.name)
