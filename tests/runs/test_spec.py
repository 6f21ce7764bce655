"""From what the user names to the commands and files that a cluster gets."""

import json
import subprocess
import zipfile
from pathlib import Path

import pytest

from howdah.dist import jdk
from howdah.errors import RequestError
from howdah.runs.spec import check_java, folder, launcher_files, resolve, shipped_files, shipping


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode())


@pytest.mark.parametrize(
    ("name", "content", "typed", "command"),
    [
        ("m.py", "print(1)", "m.py", ("python3", "m.py")),
        ("m.py", "\ufeff#!/usr/bin/python -u\r\n", "./m.py", ("python3", "-u", "m.py")),
        ("m.py", "", "/opt/conda/bin/python m.py 'a b'", ("python3", "m.py", "a b")),
        ("my map.py", "", "my map.py", ("python3", "my map.py")),
        ("sub/m.py", "", "sub/m.py -x", ("python3", "m.py", "-x")),
        ("m", "import sys\n", "m", ("python3", "m")),
        ("m", "tr a b\n", "m", ("bash", "m")),
        ("m.py", "#!/bin/sh\n", "m.py", ("./m.py",)),
        ("m.awk", "{print}", "m.awk", ("awk", "-f", "m.awk")),
        ("m", "\x7fELF\0", "m", ("./m",)),
        ("sub/stop.txt", "", "grep -vf sub/stop.txt", ("grep", "-vf", "stop.txt")),
    ],
)
def test_a_command_gets_its_interpreter_and_its_files(name, content, typed, command):
    write({name: content})
    job = resolve(None, typed)
    assert job.steps[0].mapper == command
    assert list(job.files) == [Path(name).name]


def test_a_system_command_ships_nothing():
    job = resolve(None, "cut -d '|' -f1", "/usr/bin/uniq -c")
    [step] = job.steps
    assert (step.mapper, step.reducer) == (("cut", "-d", "|", "-f1"), ("/usr/bin/uniq", "-c"))
    assert (job.files, step.reducers, resolve(None, "cat").steps[0].reducers) == ({}, 1, 0)


def test_a_script_takes_along_what_it_imports_and_nothing_else():
    write(
        {"m.py": "import os, a", "a.py": "def f():\n from b.c import d", "b/c.py": "", "x.py": ""}
    )
    assert set(resolve(None, "m.py").files) == {"m.py", "a.py", "b/c.py"}


def test_scripts_are_repaired_and_data_is_not():
    script = "\ufeff#!C:\\Python39\\python.exe\r\nprint(1)\r\n"
    write({"m.py": script, "stop.txt": "\ufeffa\r\n"})
    shipped = {f.name: (f.read(), f.mode) for f in shipped_files(resolve(None, "m.py stop.txt"))}
    assert shipped == {
        "m.py": (b"#!/usr/bin/env python3\nprint(1)\n", 0o755),
        "stop.txt": (b"\xef\xbb\xbfa\r\n", 0o644),
    }


def test_arguments_go_to_every_command_but_cat():
    write({"r.py": ""})
    files = {file.name: file for file in launcher_files(resolve(None, None, "r.py"), ["a b"])}
    steps = json.loads(files["task.json"].read())["steps"]
    assert steps == [{"map": ["cat"], "reduce": ["python3", "r.py", "a b"]}]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ((None,), "Name a job"),
        (("wordcont",), "Did you mean"),
        (("wordcount", "cat"), "cannot be combined"),
        (("a",), "a has no job.yml"),
        (("a/m.py",), "write --mapper=a/m.py"),
        (("notes.txt",), "Cannot tell how to run"),
        (("bad.jar",), "Cannot read bad.jar as a jar"),
        (("NoMain.java",), "has no main method"),
        (("merge",), "both a bundled job and a job folder"),
        ((None, "missing.py"), "There is no file missing.py"),
        ((None, "python missing.py"), "There is no file missing.py"),
        ((None, "sort | uniq"), "needs a shell"),
        ((None, "echo 'a"), "Cannot read the command"),
        ((None, ""), "is empty"),
        ((None, "cat", None, "cat"), "only in a job with a reducer"),
        ((None, "a/m.py", "b/m.py"), "would both be shipped as m.py"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(words, message):
    write(dict.fromkeys(["a/m.py", "b/m.py", "notes.txt", "bad.jar", "merge/job.yml"], ""))
    write({"NoMain.java": "class NoMain { /* void main( */ }"})
    with pytest.raises(RequestError, match=message):
        resolve(*words)


def test_a_folder_ships_its_files_but_no_secrets_results_or_environments():
    spec = """
        sample: sample.txt
        env: {LIMIT: 010, MODE: no}
        steps:
          - {mapper: m.py, reducer: [sort, -r], reducers: auto, conf: {a.b: 1}}
          - {spark: lib/s.py, args: ["{input}"]}
    """
    kept = ["data/stop.txt", "lib/s.py", "m.py"]
    left = [".env", ".git/HEAD", "sample.txt", "expected.txt", "venv/pyvenv.cfg", "out/_SUCCESS"]
    write({"j/job.yml": spec, **{f"j/{name}": "" for name in kept + left}})
    job = resolve("j")
    assert (job.name, sorted(job.files), job.bundled) == ("j", kept, False)
    assert job.env == {"LIMIT": "010", "MODE": "no"}
    first, second = job.steps
    assert (first.reducer, first.reducers, first.conf) == (("sort", "-r"), None, {"a.b": "1"})
    assert (second.kind, second.script, second.args) == ("spark", "lib/s.py", ("{input}",))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("steps:\n  - maper: cat", r"(?s)job\.yml.{0,7}2.*mapper"),
        ("description: x", "steps"),
        ("steps: []", "steps"),
        ("steps: [{mapper: cat, spark: m.py}]", "A step has either"),
        ("steps: [{mapper: cat, reducers: 2}]", "needs a `reducer`"),
        ("steps: [{reducer: cat, reducers: many}]", "reducers"),
        ("steps: [{mapper: gone.py}]", "There is no file j/gone.py"),
        ("steps: [{spark: gone.py}]", "needs gone.py"),
        ("steps: [{java: m.py}]", "cannot run j/m.py"),
        ("sample: gone.txt\nsteps: [{mapper: cat}]", "needs gone.txt"),
        ("input: csv\nsteps: [{mapper: cat}]", "table"),
        ("input: table\nsteps: [{mapper: cat}]", "needs columns.json"),
        ("env: {A B: 1}\nsteps: [{mapper: cat}]", "A B"),
        ("steps: [{mapper: cat, main_class: A}]", "main_class"),
        ("steps: [{mapper: cat", r"job\.yml"),
    ],
)
def test_a_mistake_in_job_yml_is_named(spec, message):
    write({"j/job.yml": spec, "j/m.py": ""})
    with pytest.raises(RequestError, match=message):
        resolve("j")


def test_a_folder_with_too_much_in_it_is_refused(monkeypatch):
    write({"j/job.yml": "steps: [{mapper: cat}]", "j/a": "a", "j/big": "b" * 9})
    monkeypatch.setattr(shipping, "MOST_BYTES", 9)
    with pytest.raises(RequestError, match="j/big the most"):
        shipped_files(resolve("j"))
    monkeypatch.setattr(folder, "MOST_FILES", 1)
    with pytest.raises(RequestError, match="pass it with --input"):
        resolve("j")


def test_a_java_file_takes_along_the_sources_that_it_uses():
    write(
        {
            "src/a/b/Main.java": "package a.b; import a.Part; // Other\n void main() {}",
            "src/a/Part.java": "package a; class Part { Deep deep; }",
            "src/a/Deep.java": "",
            "src/a/b/Other.java": "does not compile",
        }
    )
    [step] = resolve("src/a/b/Main.java").steps
    assert step.main_class == "a.b.Main"
    assert step.sources == ("a/Deep.java", "a/Part.java", "a/b/Main.java")


@pytest.fixture(scope="module")
def classes(tmp_path_factory, new_progress):
    main = "public static void main(String[] args) {}"
    sources = {
        "a/One": f"static long big = 1L << 40; Runnable r = () -> {{}}; {main}",
        "a/Two": main,
        "a/NotStatic": main.replace("static", ""),
        "b/OnSpark": f"org.apache.spark.Context context; {main}",
        "org/apache/spark/Context": main,
    }
    root = tmp_path_factory.mktemp("classes")
    for name, body in sources.items():
        package, _, simple = name.replace("/", ".").rpartition(".")
        (root / f"{simple}.java").write_text(
            f"package {package}; public class {simple} {{ {body} }}"
        )
    javac = jdk.find(17, new_progress()) / "bin" / "javac"
    subprocess.run([javac, "--release=11", "-d", root, *root.glob("*.java")], check=True)
    return root


@pytest.fixture
def jar(classes):
    def pack(*names, main=""):
        with zipfile.ZipFile("j.jar", "w") as archive:
            declared = f"Main-Class: {main[:2]}\r\n {main[2:]}\r\n" if main else ""
            archive.writestr("META-INF/MANIFEST.MF", f"Manifest-Version: 1.0\r\n{declared}")
            for name in (*names, "org/apache/spark/Context"):
                archive.write(classes / f"{name}.class", f"{name}.class")
        return "j.jar"

    return pack


@pytest.mark.slow
class TestAJar:
    def test_its_only_main_class_is_found(self, jar):
        [step] = resolve(jar("a/One", "a/NotStatic")).steps
        assert (step.kind, step.main_class, step.main_in_manifest) == ("java", "a.One", False)

    def test_its_manifest_chooses_among_several(self, jar):
        [step] = resolve(jar("a/One", "a/Two", main="a.Two")).steps
        assert (step.main_class, step.main_in_manifest) == ("a.Two", True)
        with pytest.raises(RequestError, match="always runs the Main-Class"):
            resolve("j.jar:a.One")

    def test_otherwise_the_user_does(self, jar):
        with pytest.raises(RequestError, match=r"several main classes: a\.One, a\.Two\."):
            resolve(jar("a/One", "a/Two"))
        assert resolve("j.jar:a.Two").steps[0].main_class == "a.Two"
        with pytest.raises(RequestError, match="has no class Two"):
            resolve("j.jar:Two")

    def test_it_runs_on_spark_if_its_own_classes_use_spark(self, jar):
        assert resolve(jar("b/OnSpark")).steps[0].kind == "spark"

    def test_it_is_refused_by_an_older_java(self, jar):
        job = resolve(jar("a/Two"))
        check_java(job, 11)
        with pytest.raises(RequestError, match="built for Java 11, and the cluster runs Java 8"):
            check_java(job, 8)
