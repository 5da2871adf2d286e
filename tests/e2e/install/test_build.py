import os
import shutil
import subprocess
import sys
import zipfile

import pytest

from pylucene import toolchain
from pylucene.build import ROOT
from pylucene.jars import JavaProject
from pylucene.steps import BuildError, step
from pylucene.wrappers import Wrappers, wrapped_classes


def test_a_step_is_redone_when_its_inputs_change_or_its_output_is_lost(tmp_path):
    source, output, made = tmp_path / "source", tmp_path / "output", []

    def build():
        step(output, [source], lambda: (made.append(source.read_text()), output.touch()))

    source.write_text("one")
    build()
    build()
    source.write_text("two")
    build()
    output.unlink()
    build()
    assert made == ["one", "two", "two"]


def test_an_interrupted_step_is_not_taken_as_done(tmp_path):
    output = tmp_path / "output"

    def break_off():
        output.write_text("half")
        raise BuildError("stopped")

    step(output, ["old"], lambda: output.write_text("old"))
    with pytest.raises(BuildError):
        step(output, ["new"], break_off)
    step(output, ["old"], lambda: output.write_text("old"))
    assert output.read_text() == "old"


@pytest.mark.long
def test_only_a_changed_signature_compiles_the_wrappers_again(tmp_path, monkeypatch):
    folder, jdk, compiled = tmp_path / "java", toolchain.jdk(), []
    folder.mkdir()
    shutil.copy(ROOT / "engine/java/pom.xml", folder)
    project = JavaProject("Lucene", folder, "own.jar", tmp_path / "work", jdk)

    def note_compiling(wrappers, classes):
        compiled.append(classes)
        wrappers.extension.touch()

    def build(members):
        (folder / "A.java").write_text(f"package org.findwell; public class A {{ {members} }}")
        libraries = project.make()
        Wrappers(project.classpath(), tmp_path, jdk, []).make(["org.findwell.A"], libraries)
        project.install(tmp_path / "jars")
        with zipfile.ZipFile(tmp_path / "jars/own.jar") as jar:
            return jar.read("org/findwell/A.class")

    monkeypatch.setattr(Wrappers, "_wrap", note_compiling)
    assert b"first" in build('public String f() { return "first"; }')
    assert b"second" in build('public String f() { return "second"; } private void g() {}')
    assert len(compiled) == 1
    build('public String f(int i) { return "second"; }')
    assert len(compiled) == 2
    with pytest.raises(BuildError, match=r"(?s)javac failed.*A\.java"):
        build("not Java")


def test_the_class_listing_takes_comments_and_repeats():
    assert wrapped_classes("# why\nb.B  # this\n\n a.A\r\nb.B\n") == ["a.A", "b.B"]


def test_a_missing_compiler_gets_the_install_command():
    result = subprocess.run(
        [sys.executable, "-m", "pylucene"],
        cwd=ROOT,
        env=os.environ | {"CXX": "no-such-compiler"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "sudo apt-get install g++ python3-dev" in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--extra", "semantics"], "there is no extra 'semantics'; choose from: semantic"),
        (["--extra"], "there is no extra ''"),
        (["--fast"], "unknown option '--fast'"),
        ([], "sudo apt-get install python3-venv python3-dev g++"),
    ],
)
def test_setup_says_what_is_wrong_and_makes_no_environment(tmp_path, arguments, message):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "pylucene").mkdir()
    for name in ("setup.cfg", "setup.py", "pylucene/build.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    result = subprocess.run(
        [tmp_path / "scripts/setup", *arguments],
        env=os.environ | {"PYTHON": "no-such-python"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert message in result.stderr
    assert not (tmp_path / ".venv").exists()
