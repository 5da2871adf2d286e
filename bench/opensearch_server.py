"""Runs OpenSearch, from conda-forge, on loopback."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import msgspec
import urllib3

from bench.processes import BenchError, Daemon, free_port, unprivileged
from pylucene import toolchain
from pylucene.steps import run, say
from runtime.java import toolchain_folder

VERSION = "==3.5.0"
_KNN = "opensearch-knn-3.5.0.0"
_COPY_ARTIFACT = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"


def is_installed() -> bool:
    return (toolchain_folder("opensearch") / "finished").exists() and _knn_archive().exists()


def install() -> Path:
    """With the k-NN plug-in beside it, which conda-forge's build lacks."""
    folder = toolchain.fetch("opensearch", VERSION, otherwise="Benchmarks and tests need it.")
    if not _knn_archive().exists():
        say("fetching OpenSearch's k-NN plug-in with Maven")
        artifact = "-Dartifact=org.opensearch.plugin:{}:{}:zip".format(*_KNN.rsplit("-", 1))
        copy = [_COPY_ARTIFACT, artifact, f"-DoutputDirectory={folder}"]
        run([toolchain.maven(), "-B", "-q", *copy], env={"JAVA_HOME": str(toolchain.jdk())})
    return folder


def _knn_archive() -> Path:
    return toolchain_folder("opensearch") / f"{_KNN}.zip"


class OpenSearchServer:
    """One node with its files under `folder`. Use it in `with`.

    OpenSearch refuses to run as root. Root runs it as `nobody`, who must be able to enter the
    folders above `folder`.
    """

    daemon: Daemon

    def __init__(self, folder: Path, heap: str = "1g") -> None:
        self.folder = folder
        self.data = folder / "data"
        self.snapshots = folder / "snapshots"
        self.port = free_port()
        self._transport_port = free_port()
        self._discovery: dict[str, object] = {"discovery.type": "single-node"}
        self.url = f"http://127.0.0.1:{self.port}"
        self._home = folder / "package/libexec/opensearch"
        self._env = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": str(folder / "package/lib/jvm"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{heap} -Xmx{heap}",
            "OPENSEARCH_TMPDIR": str(folder),
        }
        self._pool = urllib3.PoolManager(maxsize=8, retries=False, timeout=600)
        if not self._home.exists():
            self._install()

    def join(self, nodes: Sequence[Self]) -> None:
        """Makes it one of these nodes. `launch` them all before any is waited for."""
        addresses = ",".join(f"127.0.0.1:{node._transport_port}" for node in nodes)
        self._discovery = {
            "discovery.seed_hosts": addresses,
            "cluster.initial_cluster_manager_nodes": addresses,
            "node.name": self.folder.name,
        }

    def add_knn(self) -> None:
        """Lucene's engine needs none of the native libraries, which this archive lacks."""
        shutil.unpack_archive(_knn_archive(), self._home / "plugins/opensearch-knn")

    def economise(self) -> None:
        """For tests: a third less processor time over a few minutes, and a lower top speed."""
        [bootstrap] = self._home.glob("agent/*bootstrap*.jar")
        options = [
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:ReservedCodeCacheSize=240m",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote",
            f"-Djava.io.tmpdir={self.folder}",
            f"-Xbootclasspath/a:{bootstrap}",  # in place of the agent that watches plug-ins
        ]
        (self._home / "config/jvm.options").write_text("\n".join(options))

    def start(self) -> None:
        self.launch()
        self.wait()

    def wait(self) -> None:
        self.daemon.wait_until(self._is_ready)

    def launch(self) -> None:
        settings = {
            "path.data": self.data,
            "path.repo": self.snapshots,
            "network.host": "127.0.0.1",
            "http.port": self.port,
            "transport.port": self._transport_port,
            **self._discovery,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        options = [f"-E{name}={value}" for name, value in settings.items()]
        self.daemon = Daemon(
            [self._home / "bin/opensearch", *options],
            self.folder / "opensearch.log",
            self._env,
            cwd=self._home,
            **unprivileged(),
        )

    def stop(self) -> None:
        self.daemon.stop()

    def call(self, method: str, path: str, body: object = None) -> Any:
        """The decoded answer to a request, whose body is bytes or goes as JSON."""
        encoded = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        headers = {"Content-Type": "application/json"}
        response = self._pool.request(method, self.url + path, body=encoded, headers=headers)
        if response.status >= 300:
            raise BenchError(f"OpenSearch refused {method} {path}: {response.data[:2000]!r}")
        return msgspec.json.decode(response.data)

    def stored_bytes(self, prefix: str) -> int:
        """One copy of the indexes whose names start so, without their transaction logs."""
        self.call("POST", f"/{prefix}*/_refresh")
        stats = self.call("GET", f"/{prefix}*/_stats/store")
        return int(stats["_all"]["primaries"]["store"]["size_in_bytes"])

    def _is_ready(self) -> bool:
        try:
            waiting = "wait_for_status=yellow&timeout=1s&cluster_manager_timeout=1s"
            health = f"{self.url}/_cluster/health?{waiting}"
            return self._pool.request("GET", health).status == 200
        except urllib3.exceptions.HTTPError:
            return False

    def _install(self) -> None:
        """Copies the package, since OpenSearch writes into its own folder."""
        shutil.copytree(install(), self.folder / "package", symlinks=True)
        (self._home / "plugins").mkdir(exist_ok=True)
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "nobody", self.folder], check=True)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
