"""Tell libraries from the user's own modules, and digest either without importing it."""

import ast
import hashlib
import site
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

CORE = {"numpy", "scipy", "sklearn", "sklearn_lcx"}  # libraries, however they were installed


def _locations(package: str) -> list[Path]:
    """The file of a top-level module, or the folders of a package."""
    with suppress(ImportError, ValueError):
        if package != "__main__" and (spec := find_spec(package)):
            places = spec.submodule_search_locations or [spec.origin or ""] * spec.has_location
            return [Path(place).resolve() for place in places]
    return []


@lru_cache(maxsize=64)
def _installed_files(folder: Path, modified: int) -> dict[str, str]:
    """A digest of the checksums that installers recorded in a folder, by top-level module."""
    files: dict[str, list[str]] = {}
    for record in sorted(folder.glob("*.dist-info/RECORD")):
        for line in record.read_text("utf-8", "replace").splitlines():
            if not line.endswith(",,"):  # compiled files have none
                files.setdefault(line.partition("/")[0].partition(".")[0], []).append(line)
    return {name: hashlib.sha256(repr(lines).encode()).hexdigest() for name, lines in files.items()}


def _python_files(place: Path) -> Iterator[Path]:
    if not place.is_dir():
        yield place
        return
    yield from sorted(place.glob("*.py"))
    for folder in sorted(place.glob("*/")):
        if folder.name.isidentifier() and any(folder.glob("*.py")):  # not a tree of data
            yield from _python_files(folder)


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module


def _package(module: str) -> str:
    return module.partition(".")[0]


class Sources:
    """The modules on disk. Each is read once, so every run needs a new instance."""

    def __init__(self) -> None:
        self._release, self._read = cache(self._find_release), cache(self._read_package)

    def is_library(self, module: str) -> bool:
        """Whether a module was installed. An editable install is the user's own code."""
        return self._release(_package(module)) is not None

    def digest(self, modules: Iterable[str]) -> dict[str, str]:
        """A digest of each module's package and, for the user's own, of all that they import."""
        digests: dict[str, str] = {}
        waiting = set(map(_package, modules))
        while waiting:
            package = waiting.pop()
            digests[package], imported = self._read(package)
            waiting |= imported - digests.keys()
        return {package: digests[package] for package in sorted(digests) if digests[package]}

    def _find_release(self, package: str) -> str | None:
        if package in sys.stdlib_module_names:
            return sys.version
        if package in CORE:
            return sys.modules[package].__version__
        for folder in (place.parent for place in _locations(package) if place.exists()):
            if recorded := _installed_files(folder, folder.stat().st_mtime_ns).get(package):
                return recorded
            if any(folder == Path(one).resolve() for one in site.getsitepackages()):
                return str(getattr(sys.modules.get(package), "__version__", ""))
        return None

    def _read_package(self, package: str) -> tuple[str, set[str]]:
        if (release := self._release(package)) is not None:
            return release, set()
        # The script is left out, or else a new size or candidate would change every key.
        script = Path(getattr(sys.modules.get("__main__"), "__file__", None) or "").resolve()
        digests, imported = "", set[str]()
        for place in _locations(package):
            for file in _python_files(place):
                if file != script and file.is_file():
                    source = file.read_bytes()
                    digests += hashlib.sha256(file.name.encode() + source).hexdigest()
                    imported.update(map(_package, _imports(source)))
        return digests, imported
