"""Small wheels for pip to find, so that tests of requirements need no index."""

import zipfile


def wheel(folder, name, tag="py3-none-any", requires=()):
    """Its one module has the wheel's tag as TAG."""
    info = f"{name}-1.dist-info"
    needs = "".join(f"Requires-Dist: {each}\n" for each in requires)
    with zipfile.ZipFile(folder / f"{name}-1-{tag}.whl", "w") as archive:
        archive.writestr(f"{name}.py", f"TAG = {tag!r}\n")
        archive.writestr(
            f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{needs}"
        )
        archive.writestr(
            f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n"
        )
        archive.writestr(f"{info}/RECORD", "")


def only_from(folder):
    """pip's settings, for the environment."""
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(folder)}
