"""The steps from `engine/java` to the `lucene` package's jars and extension."""

import fcntl
import os
import re
import shutil
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pylucene import toolchain
from pylucene.steps import BuildError, pip_install, run, say, step

ROOT = Path(__file__).resolve().parent.parent
JAVA_PROJECT = ROOT / "engine/java"
JCC_VERSION = "3.15"
JAVA_RELEASE = "21"
EXTENSION_NAME = f"_lucene{sysconfig.get_config_var('EXT_SUFFIX')}"


class Build:
    """One run of the build, which keeps its intermediate files in `work`."""

    def __init__(self, work: Path) -> None:
        self.work = work
        self.compiler = toolchain.compiler()
        self.jdk = toolchain.jdk()
        self.jni_headers = [self.jdk / "include", self.jdk / "include/linux"]
        self.libraries = work / "libraries"
        self.jcc = work / "jcc"
        self.own_jar = work / "findwell.jar"
        self.extension = work / EXTENSION_NAME

    def make(self) -> None:
        """Brings the jars and the extension up to date."""
        recipe = Path(__file__)
        sources = sorted(path for path in JAVA_PROJECT.glob("src/main/**/*") if path.is_file())
        libraries = step(self.libraries, [JAVA_PROJECT / "pom.xml"], self._fetch_libraries)
        step(self.own_jar, [recipe, libraries, *sources], lambda: self._compile_java(sources))
        classes = wrapped_classes((JAVA_PROJECT / "wrapped.txt").read_text())
        step(
            self.extension,
            [recipe, libraries, *classes, self._signatures(classes)],
            lambda: self._wrap(classes),
        )

    def jars(self) -> list[Path]:
        return [*sorted(self.libraries.glob("*.jar")), self.own_jar]

    def _classpath(self) -> str:
        return os.pathsep.join(map(str, self.jars()))

    def _fetch_libraries(self) -> None:
        maven = toolchain.maven()
        say("fetching Lucene with Maven")
        _empty(self.libraries)
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={self.libraries}"]
        run([maven, "-B", "-q", *goal], env={"JAVA_HOME": str(self.jdk)}, cwd=JAVA_PROJECT)

    def _compile_java(self, sources: list[Path]) -> None:
        say("compiling the Java sources")
        classes = _empty(self.work / "classes")
        self.own_jar.unlink(missing_ok=True)
        options = ["--release", JAVA_RELEASE, "-encoding", "UTF-8", "-proc:none", "-g"]
        code = [path for path in sources if path.suffix == ".java"]
        run([self.jdk / "bin/javac", *options, "-cp", self._classpath(), "-d", classes, *code])
        Path(shutil.make_archive(str(classes), "zip", classes)).replace(self.own_jar)

    def _signatures(self, classes: list[str]) -> str:
        """All that JCC can see of the project's wrapped classes and of their ancestors."""
        javap = [str(self.jdk / "bin/javap"), "-protected", "-cp", self._classpath()]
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
        pip_install(f"jcc=={JCC_VERSION}", _empty(self.jcc), settings)

    def _wrap(self, classes: list[str]) -> None:
        step(self.jcc, [JCC_VERSION, str(self.jdk), EXTENSION_NAME], self._install_jcc)
        say(f"compiling PyLucene's wrappers for {len(classes)} classes")
        generated = _empty(self.work / "generated")
        options = ["--python", "lucene", "--use_full_names", "--files", "2"]
        paths = ["--classpath", self._classpath(), "--output", str(generated)]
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


def build_into(package: Path) -> None:
    """Builds what has changed, and puts the jars and the extension in the folder `package`."""
    if sys.platform != "linux":
        raise BuildError("Findwell builds on Linux. Elsewhere, use its Dockerfile or WSL.")
    work = ROOT / "build/pylucene"
    work.mkdir(parents=True, exist_ok=True)
    with (work / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        build = Build(work)
        build.make()
        jars = {package / "jars" / jar.name: jar for jar in build.jars()}
        for target, source in {**jars, package / EXTENSION_NAME: build.extension}.items():
            _swap_in(source, target)
        for stale in set(package.glob("jars/*.jar")) - set(jars):
            stale.unlink()


def _swap_in(source: Path, target: Path) -> None:
    """Replaces a file by renaming, so that a running server keeps the one it has open."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f"{target.name}.partial")
    shutil.copy(source, partial)
    partial.replace(target)


def _empty(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
