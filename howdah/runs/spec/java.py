"""Finds out what a jar or a set of Java sources runs, with no Java on this machine."""

import io
import re
import struct
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from howdah.errors import RequestError
from howdah.runs.spec.model import Step

# The bytes that follow each tag of a class file's constant pool. Tag 1, text, gives its own length.
CONSTANT_SIZES = {3: 4, 4: 4, 5: 8, 6: 8, 7: 2, 8: 2, 9: 4, 10: 4, 11: 4, 12: 4, 15: 3, 16: 2}
CONSTANT_SIZES |= {17: 4, 18: 4, 19: 2, 20: 2}
MAIN_SIGNATURE = b"([Ljava/lang/String;)V"
PUBLIC_STATIC = 0x9
# What a build tool packs beside the user's own classes.
LIBRARIES = ("org/apache/", "com/google/", "com/fasterxml/", "io/netty/", "javax/", "scala/")
NOT_CODE = re.compile(r'//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\\n])*\'', re.S)
MAIN_METHOD = re.compile(r"\bvoid\s+main\s*\(")


def jar_step(path: Path, name: str, main_class: str = "") -> Step:
    """The step that runs a jar: Spark if its own classes use Spark, otherwise MapReduce."""
    try:
        with zipfile.ZipFile(path) as jar:
            declared = _declared_main(jar)
            main_class = main_class or declared or _only_main(jar, path)
            entry = main_class.replace(".", "/") + ".class"
            if entry not in jar.namelist():
                raise RequestError(
                    f"{path} has no class {main_class}.",
                    f"Name the class with its package, as in {path}:org.example.Main.",
                )
            release, spark = 0, False
            for own in _neighbours(jar, entry):
                code = jar.read(own)
                release = max(release, struct.unpack_from(">H", code, 6)[0] - 44)
                spark = spark or b"org/apache/spark/" in code
    except (OSError, zipfile.BadZipFile, zlib.error, struct.error, KeyError) as error:
        raise RequestError(f"Cannot read {path} as a jar: {error}.", "Build it again.") from None
    if declared and declared != main_class and not spark:
        raise RequestError(
            f"Hadoop always runs the Main-Class of {path}, which is {declared}.",
            f"To run {main_class}, build the jar with that Main-Class or with none.",
        )
    return Step(
        "spark" if spark else "java",
        jar=name,
        main_class=main_class,
        main_in_manifest=bool(declared),
        java=release,
    )


def sources_step(sources: Mapping[str, Path], entry: Path) -> Step:
    """The step that compiles `sources` and runs the class in `entry`."""
    code = _code(entry)
    if not MAIN_METHOD.search(code):
        raise RequestError(f"{entry} has no main method.", "Name the driver's .java file.")
    if "org.apache.spark" in code:
        raise RequestError(
            f"{entry} uses Spark, and only MapReduce sources are compiled for you.",
            "Build a jar and run that.",
        )
    main_class = ".".join([*_package(code), entry.stem])
    return Step("java", sources=tuple(sorted(sources)), main_class=main_class)


def related_sources(entry: Path) -> dict[str, Path]:
    """A source file and those near it that it refers to. Other exercises there are left out."""
    package = _package(_code(entry))
    root, nearby = entry.parent, sorted(entry.parent.glob("*.java"))
    if package and entry.absolute().parent.parts[-len(package) :] == package:
        root = entry.absolute().parents[len(package)]
        entry, nearby = entry.absolute(), sorted(root.rglob("*.java"))
    found = [entry]
    for source in found:
        words = set(re.findall(r"[\w$]+", _code(source)))
        found += [path for path in nearby if path.stem in words and path not in found]
    return {path.relative_to(root).as_posix(): path for path in found}


def _code(source: Path) -> str:
    return NOT_CODE.sub(" ", source.read_text("utf-8-sig", "replace"))


def _package(code: str) -> tuple[str, ...]:
    declared = re.search(r"\bpackage\s+([\w.]+)\s*;", code)
    return tuple(declared[1].split(".")) if declared else ()


def _declared_main(jar: zipfile.ZipFile) -> str:
    if "META-INF/MANIFEST.MF" not in jar.namelist():
        return ""
    manifest = re.sub(r"\r?\n ", "", jar.read("META-INF/MANIFEST.MF").decode(errors="replace"))
    declared = re.search(r"^Main-Class: *(\S+)", manifest, re.M | re.I)
    return declared[1].replace("/", ".") if declared else ""


def _classes(jar: zipfile.ZipFile) -> list[str]:
    return [
        name
        for name in jar.namelist()
        if name.endswith(".class") and not name.startswith(("META-INF/", "module-info"))
    ]


def _neighbours(jar: zipfile.ZipFile, entry: str) -> list[str]:
    """The classes that were written with `entry`, and not merely packed with it."""
    folders = entry.split("/")[:-1]
    if not folders:
        return [name for name in _classes(jar) if "/" not in name]
    prefix = "/".join(folders if entry.startswith(LIBRARIES) else folders[:2]) + "/"
    return [name for name in _classes(jar) if name.startswith(prefix)]


def _only_main(jar: zipfile.ZipFile, path: Path) -> str:
    classes = _classes(jar)
    own = [name for name in classes if not name.startswith(LIBRARIES)] or classes
    mains = sorted(name[:-6].replace("/", ".") for name in own if _has_main(jar.read(name)))
    if not mains:
        raise RequestError(f"No class in {path} has a main method.", "Add the driver to the jar.")
    if len(mains) > 1:
        raise RequestError(
            f"{path} has several main classes: {', '.join(mains[:12])}.",
            f"Name one, as in `run-job {path}:{mains[0]}`.",
        )
    return mains[0]


def _has_main(code: bytes) -> bool:
    if MAIN_SIGNATURE not in code:
        return False
    stream = io.BytesIO(code[8:])

    def number(size: int = 2) -> int:
        return int.from_bytes(stream.read(size), "big")

    texts, index, constants = {}, 1, number()
    while index < constants:
        tag = number(1)
        texts[index] = stream.read(number() if tag == 1 else CONSTANT_SIZES[tag])
        index += 2 if tag in (5, 6) else 1  # Longs and doubles take two places.
    stream.read(6)  # Access flags, this class and its parent.
    stream.read(2 * number())  # Interfaces.
    for _ in ("fields", "methods"):
        for _ in range(number()):
            flags, name, signature = number(), texts[number()], texts[number()]
            if (flags & PUBLIC_STATIC, name, signature) == (PUBLIC_STATIC, b"main", MAIN_SIGNATURE):
                return True
            for _ in range(number()):  # Attributes, each a name and a length.
                stream.read(2)
                stream.read(number(4))
    return False
