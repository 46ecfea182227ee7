"""The files that a module is made from, found from its imports without running it."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path

_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


def source_files(module: str) -> list[Path]:
    """Its own, and those of all that it imports from this project, even inside functions.

    The project is every package whose name starts as the module's does, up to an underscore. A package that
    is imported by name brings the data files in its folder.
    """
    project = module.partition(".")[0].partition("_")[0]
    found: dict[str, list[Path]] = {}
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if name not in found and name.startswith(project) and (path := _locate(name)):
            found[name] = [path, *(_data_files(path.parent) if path.stem == "__init__" else ())]
            waiting += _imports(path)
    return [path for name in sorted(found) for path in found[name]]


def digest(files: Iterable[Path], *facts: object) -> str:
    """Of contents alone, so that it is the same wherever the project is installed."""
    total = hashlib.sha256(repr(facts).encode())
    for path in files:
        total.update(hashlib.sha256(path.read_bytes()).digest())
    return total.hexdigest()[:16]


@cache
def _locate(name: str) -> Path | None:
    """None for a name that is not a module but something in one."""
    package, *parts = name.split(".")
    spec = find_spec(package)
    if not (spec and spec.origin):
        return None
    place = Path(spec.origin).parent.joinpath(*parts)
    # By listing, since Windows and macOS would take the class `Stage` for stage.py.
    names = {path.name for path in place.parent.iterdir()} if place.parent.is_dir() else set()
    if f"{place.name}.py" in names:
        return place.with_name(f"{place.name}.py")
    return place / "__init__.py" if place.name in names and (place / "__init__.py").exists() else None


@cache
def _imports(path: Path) -> list[str]:
    """By a pattern, since parsing every file would slow each start. A name too many does no harm."""
    modules: list[str] = []
    for package, listed in _IMPORT.findall(path.read_text("utf-8")):
        names = re.findall(r"[\w.]+", listed)
        modules += [package, *(f"{package}.{name}" for name in names)] if package else names
    return modules


def _data_files(folder: Path) -> list[Path]:
    files = (path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    return sorted((path for path in files if path.suffix != ".py"), key=lambda path: path.name)
