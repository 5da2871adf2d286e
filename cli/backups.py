"""`findwell backup` and `findwell restore`."""

import os
import shutil
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import click
import urllib3

from cli.options import connect_to_existing, with_settings
from conf.backups import MANIFEST, is_inside, verified
from conf.data_folder import FORMAT, DataFolder
from conf.settings import Settings, SettingsError


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@with_settings
def backup(settings: Settings, folder: Path) -> None:
    """Copy all the server's data, as it is at one moment, into the new or empty folder DIR."""
    with _explained("The backup failed"):
        if folder.exists() and any(folder.iterdir()):
            raise SettingsError(f"{folder} is not empty. Name a new folder for each backup.")
        if folder.resolve().is_relative_to(settings.data.resolve()):
            raise SettingsError(f"{folder} is in the data folder, and would be lost with it.")
        client = connect_to_existing(settings)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with client.backup() as stream:
                _unpack(stream, folder)
            manifest = verified(folder)
        except BaseException:
            _empty(folder)
            raise
    size = sum((folder / name).stat().st_size for name in manifest.files)
    click.echo(f"Backed up {size / 2**20:,.1f} MB to {folder}.")


def _unpack(stream: IO[bytes], folder: Path) -> None:
    """The manifest comes last, so a folder that has one has all the rest."""
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if is_inside(member.name) and (content := archive.extractfile(member)):
                _write(content, folder / member.name)
    _sync_folders(folder)


@click.command()
@click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
@with_settings
def restore(settings: Settings, folder: Path) -> None:
    """Fill an empty data folder from the backup in DIR. The next start makes the indexes."""
    with _explained("The restore failed"):
        manifest = verified(folder)
        if manifest.format > FORMAT:
            message = f"The backup in {folder} is in format {manifest.format}"
            raise SettingsError(f"{message}, and this release reads up to {FORMAT}. Upgrade.")
        DataFolder.check_empty(settings.data)
        data = DataFolder(settings.data)
        if not (owner := data.lock("owner")):
            raise SettingsError(f"A server is running on {data.path}. Stop it first.")
        with owner:
            data.restoring_file.touch()
            _sync_folders(data.path)
            shutil.rmtree(data.path / "records", ignore_errors=True)  # of an interrupted restore
            for name in manifest.files.keys() - {MANIFEST}:
                with (folder / name).open("rb") as content:
                    _write(content, data.path / name)
            _sync_folders(data.path)
            data.restoring_file.unlink()
    click.echo(f"Restored the backup of {manifest.created} to {data.path}.")


def _write(content: IO[bytes], file: Path) -> None:
    file.parent.mkdir(mode=0o700, exist_ok=True)
    # The files hold keys and passwords.
    with open(file, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as output:
        shutil.copyfileobj(content, output, 2**20)
        output.flush()
        os.fsync(output.fileno())


def _sync_folders(top: Path) -> None:
    for folder in [top, *filter(Path.is_dir, top.iterdir())]:
        descriptor = os.open(folder, os.O_RDONLY)
        os.fsync(descriptor)
        os.close(descriptor)


def _empty(folder: Path) -> None:
    for entry in folder.iterdir():
        shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except (OSError, tarfile.TarError, urllib3.exceptions.HTTPError) as error:
        raise click.ClickException(f"{what}: {error}") from None
