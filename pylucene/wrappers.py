"""Wraps Java classes as a Python extension, with JCC and the C++ compiler."""

import os
import re
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pylucene.steps import empty_folder, pip_install, run, say, step

JCC_VERSION = "3.15"
EXTENSION_NAME = f"_lucene{sysconfig.get_config_var('EXT_SUFFIX')}"


class Wrappers:
    """The extension for classes on `classpath`. Intermediate files are kept in `work`."""

    def __init__(self, classpath: str, work: Path, jdk: Path, compiler: list[str]) -> None:
        self.classpath = classpath
        self.work = work
        self.jdk = jdk
        self.compiler = compiler
        self.jni_headers = [jdk / "include", jdk / "include/linux"]
        self.jcc = work / "jcc"
        self.extension = work / EXTENSION_NAME

    def make(self, classes: list[str], libraries_hash: str) -> Path:
        """The extension, compiled again only if something that JCC can see has changed."""
        inputs: list[str | Path] = [Path(__file__), libraries_hash, *classes]
        step(self.extension, [*inputs, self._signatures(classes)], lambda: self._wrap(classes))
        return self.extension

    def _signatures(self, classes: list[str]) -> str:
        """All that JCC can see of the project's wrapped classes and of their ancestors."""
        javap = [str(self.jdk / "bin/javap"), "-protected", "-cp", self.classpath]
        seen: set[str] = set()
        signatures = ""
        while own := sorted({name for name in classes if name.startswith("org.findwell.")} - seen):
            seen.update(own)
            signatures += run([*javap, *own])
            ancestors = re.findall(r" (?:extends|implements) .*\{", signatures)
            classes = re.findall(r"[\w.$]+", " ".join(ancestors))
        return signatures

    def _install_jcc(self) -> None:
        say("compiling JCC, PyLucene's code generator")
        folders = [self.jdk / "lib", self.jdk / "lib/server"]
        link = [flag for folder in folders for flag in (f"-L{folder}", f"-Wl,-rpath,{folder}")]
        settings = {
            "JCC_JDK": str(self.jdk),
            "JCC_ARGSEP": "\n",
            "JCC_LFLAGS": "\n".join([*link, "-ljava", "-ljvm"]),
            # The generator runs for a second, so optimising it would only slow the install.
            "JCC_CFLAGS": "\n".join(["-O0", "-g0", "-w", "-fno-strict-aliasing"]),
            "NO_SHARED": "1",
        }
        pip_install(f"jcc=={JCC_VERSION}", empty_folder(self.jcc), settings)

    def _wrap(self, classes: list[str]) -> None:
        step(self.jcc, [JCC_VERSION, str(self.jdk), EXTENSION_NAME], self._install_jcc)
        say(f"compiling PyLucene's wrappers for {len(classes)} classes")
        generated = empty_folder(self.work / "generated")
        options = ["--python", "lucene", "--use_full_names", "--files", "2"]
        paths = ["--classpath", self.classpath, "--output", str(generated)]
        native_access = ["--vmarg", "--enable-native-access=ALL-UNNAMED"]
        run(
            [sys.executable, "-m", "jcc", *options, *paths, *native_access, *classes],
            env={"PYTHONPATH": str(self.jcc)},
            cwd=self.work,
        )
        wrappers, runtime = generated / "_lucene", self.jcc / "jcc/sources"
        headers = [wrappers, runtime, *self.jni_headers, sysconfig.get_path("include")]
        command = [
            *self.compiler,
            *["-c", "-O2", "-fPIC", "-w", "-fno-strict-aliasing", "-fwrapv", "-DNDEBUG"],
            *["-DPYTHON", "-D_java_generics", f'-DJCC_VER="{JCC_VERSION}"'],
            *[f"-I{folder}" for folder in headers],
        ]
        sources = [*wrappers.glob("*.cpp"), *runtime.glob("*.cpp")]
        sources.sort(key=lambda source: -source.stat().st_size)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            list(pool.map(lambda source: run([*command, source], cwd=generated), sources))
        run([*self.compiler, "-shared", "-s", *generated.glob("*.o"), "-o", self.extension])


def wrapped_classes(listing: str) -> list[str]:
    """The class names in a listing of one a line, with `#` comments."""
    return sorted({line.partition("#")[0].strip() for line in listing.splitlines()} - {""})
