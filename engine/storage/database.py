"""RocksDB, with the few calls that the engine needs."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import rocksdict

from conf.settings import SettingsError
from findwell import FindwellError

FORMAT = 1
_MEGABYTE = 2**20
# Kept free so that RocksDB and Lucene can finish what they have begun, and deletions still work.
_RESERVE_BYTES = 64 * _MEGABYTE

Batch = dict[bytes, bytes | None]
"""Keys to write in one atomic step; None deletes."""


class Reader(Protocol):
    def get(self, keys: Sequence[bytes]) -> list[bytes | None]: ...


class Memory:
    """Holds the records of a script source for the length of one search."""

    def __init__(self, values: Mapping[bytes, bytes | None]) -> None:
        self._values = values

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        return [self._values.get(key) for key in keys]


class Database:
    def __init__(self, data_folder: Path) -> None:
        self._folder = data_folder / "records"
        _check_format(data_folder)
        is_new = not self._folder.exists() or not any(self._folder.glob("*.sst"))
        try:
            self._db: Any = rocksdict.Rdict(str(self._folder), _options(create=is_new))
        except Exception as error:  # rocksdict raises nothing narrower
            raise SettingsError(
                f"The records in {self._folder} cannot be opened, and were left as they are. "
                f"Restore them from a backup. RocksDB says: {error}"
            ) from None

    def get(self, keys: Sequence[bytes]) -> list[bytes | None]:
        values: list[bytes | None] = self._db.get(keys) if keys else []
        return values

    def scan(self, prefix: bytes, after: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """The keys with this prefix, without it, and their values, as they are at one moment."""
        start = prefix + after + b"\0" if after else prefix
        for key, value in self._db.items(from_key=start):
            if not key.startswith(prefix):
                return
            yield key[len(prefix) :], value

    def check_room(self, size: int) -> None:
        """Refuse to add this many bytes if the log, the records and the index might not fit."""
        free = shutil.disk_usage(self._folder).free
        if free < _RESERVE_BYTES + 4 * size:
            message = f"The data folder's disk has only {free // _MEGABYTE} MB free."
            raise FindwellError("disk_full", f"{message} Free some, and write again.", status=507)

    def write(self, batch: Batch, *, clear: Sequence[bytes] = (), sync: bool = True) -> None:
        """Apply the batch, and remove every key that starts with a prefix in `clear`."""
        steps = rocksdict.WriteBatch(raw_mode=True)
        for key, value in batch.items():
            if value is None:
                steps.delete(key)
            else:
                steps.put(key, value)
        for prefix in clear:
            steps.delete_range(prefix, prefix + b"\xff")  # no key continues with that byte
        try:
            self._db.write(steps)
            if sync:
                self._db.flush_wal(True)  # a synced write would hold the GIL all the while
        except Exception as error:
            message = f"The write may not be on disk, so send it again. RocksDB says: {error}"
            raise FindwellError("storage_failed", message, status=507) from error

    def flush(self) -> None:
        """Move what is in the write-ahead log to compressed files, in the background."""
        self._db.flush(wait=False)

    def close(self) -> None:
        self._db.close()


def _check_format(data_folder: Path) -> None:
    file = data_folder / "format"
    if not file.exists():
        draft = file.with_suffix(".new")
        with draft.open("w") as output:
            print(FORMAT, file=output, flush=True)
            os.fsync(output.fileno())
        draft.replace(file)
    found = file.read_text(errors="replace").strip()
    if found != str(FORMAT):
        raise SettingsError(
            f"{data_folder} is in format {found[:20]!r}, and this release reads format {FORMAT}. "
            "The records were left as they are; open them with the newer release that wrote them."
        )


def _options(*, create: bool) -> rocksdict.Options:
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_block_size(8 * 1024)
    blocks.set_block_cache(rocksdict.Cache(48 * _MEGABYTE))
    blocks.set_bloom_filter(10, False)
    options = rocksdict.Options(raw_mode=True)
    options.create_if_missing(create)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocksdict.DBCompressionType.lz4())
    options.set_write_buffer_size(24 * _MEGABYTE)
    options.set_keep_log_file_num(2)
    # The default would silently drop the synced writes that follow a damaged one.
    options.set_wal_recovery_mode(rocksdict.DBRecoveryMode.tolerate_corrupted_tail_records())
    return options
