"""Runs SeaweedFS, from conda-forge, as an S3 store on loopback."""

import json
import os
from pathlib import Path
from typing import Self

from bench.processes import Daemon, free_port
from pylucene import toolchain
from runtime.java import toolchain_folder

BUCKET = "findwell"
_KEY, _SECRET = "tests", "only-for-tests"
_PORTS = ("master", "volume", "filer", "s3")


def is_installed() -> bool:
    return (toolchain_folder("seaweedfs") / "finished").exists()


def install() -> Path:
    return toolchain.fetch("seaweedfs", ">=4,<5", otherwise="The tests of S3 need it.")


class SeaweedServer:
    """Its files lie under `folder`, and it has the bucket BUCKET. Use it in `with`."""

    daemon: Daemon

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        (folder / "data").mkdir(parents=True)
        self._ports = {f"{it}.port{kind}": free_port() for it in _PORTS for kind in ("", ".grpc")}
        self.url = f"http://127.0.0.1:{self._ports['s3.port']}"
        login = {"accessKey": _KEY, "secretKey": _SECRET}
        identity = {"name": _KEY, "credentials": [login], "actions": ["Admin"]}
        (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def settings(self, folder: str) -> str:
        """The `[storage]` section that names a folder of the bucket."""
        return (
            f'[storage]\nurl = "s3://{BUCKET}/{folder}"\nendpoint = "{self.url}"\n'
            f'region = "local"\naccess_key = "{_KEY}"\nsecret_key = "{_SECRET}"\n'
        )

    def start(self) -> None:
        options = {
            "dir": self._folder / "data",
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "s3": "true",
            "s3.config": self._folder / "s3.json",
            "s3.port.iceberg": 0,
            "master.telemetry": "false",
            "master.raftHashicorp": "true",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 20,
            "volume.minFreeSpace": 0,
            "volume.preStopSeconds": 0,
            **self._ports,
        }
        command = [
            str(install() / "bin/weed"),
            "server",
            *(f"-{k}={v}" for k, v in options.items()),
        ]
        env = {"PATH": os.defpath}
        self.daemon = Daemon(command, self._folder / "seaweed.log", env, cwd=self._folder)
        self.daemon.wait_until(self._takes_writes)

    def stop(self) -> None:
        """At once, since it takes 20 seconds to end by itself."""
        self.daemon.kill()

    def _takes_writes(self) -> bool:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import BotoCoreError, ClientError

        client = boto3.client(
            "s3",
            "local",
            endpoint_url=self.url,
            aws_access_key_id=_KEY,
            aws_secret_access_key=_SECRET,
            config=Config(retries={"total_max_attempts": 1}),
        )
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket=BUCKET)
            for _ in range(2):  # the second waits until its master has run for 15 seconds
                client.put_object(Bucket=BUCKET, Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
