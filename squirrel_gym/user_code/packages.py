"""Running a user's file apart from all other code.

The file and the modules beside it become one package with a name of its own, so that in one
process Alice's `config` is `user_file_12ab.config` and Bob's is `user_file_34cd.config`. Each of
them gets an `__import__` that looks in that package first, which also holds inside methods.
"""

import builtins
import hashlib
import importlib
import importlib.util
import pkgutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.abc import Loader
from importlib.machinery import ModuleSpec, PathFinder
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

from .sources import ANY_MODULE, Source, imported_names, read_module
from .tracebacks import is_library_file

_OURS = __name__.partition(".")[0]
Sources = dict[str, Source | None]


def run_file(path: Path) -> ModuleType:
    """Run a file as a module, afresh whenever it or one of the siblings that it uses changes."""
    path = path.resolve()
    content = path.read_bytes()
    name = f"user_file_{hashlib.sha256(bytes(path) + content).hexdigest()[:16]}"
    # Under its own name, the file can be imported by its siblings, unless a package has that name.
    is_free = path.stem.isidentifier() and not (path.with_suffix("") / "__init__.py").exists()
    main = path.stem if is_free else "__file_module__"
    package = _open(name, main, _folders(path), {main: Source(str(path), content)})
    package.is_original = True
    try:
        return importlib.import_module(f"{name}.{main}")
    except BaseException:
        package.forget()
        raise


def _folders(file: Path) -> list[str]:
    """The file's folder and, if that is part of a package, the folder that holds the package."""
    outside = next((p for p in file.parents if not (p / "__init__.py").exists()), file.parent)
    return list(dict.fromkeys(map(str, (file.parent, outside))))


def package_holding(module_name: str) -> "FilePackage | None":
    root = sys.modules.get(module_name.partition(".")[0])
    loader = getattr(root, "__dict__", {}).get("__loader__")
    return loader if isinstance(loader, FilePackage) else None


def _open(name: str, main: str, folders: list[str], sources: Sources) -> "FilePackage":
    """The package `name`. Its modules are taken from `sources` or, failing that, from disk."""
    if package := package_holding(name):
        if package.is_current(sources):
            package.sources.update(sources)
            return package
        package.forget()
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)
    package = FilePackage(name, main, folders, sources)
    sys.modules[name] = importlib.util.module_from_spec(ModuleSpec(name, package, is_package=True))
    return package


class FilePackage(Loader):
    """A user's file with its siblings, and their loader. A pickle of it holds their sources."""

    def __init__(self, name: str, main: str, folders: list[str], sources: Sources) -> None:
        self.name, self.main, self.folders = name, main, folders
        #: Each name that has been looked up. None says that it is not one of ours.
        self.sources = sources
        self.builtins = vars(builtins) | {"__import__": self._import}
        #: Whether the file was run in this process, rather than arriving in a pickle.
        self.is_original = False
        #: `sys.path` as it was when the module now running began.
        self._path_before: list[str] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _open, (self.name, self.main, self.folders, self.reachable_sources())

    def is_current(self, newest: Mapping[str, Source | None]) -> bool:
        return all(
            source == (newest[name] if name in newest else self._read(name))
            for name, source in list(self.sources.items())
        )

    def modules(self) -> dict[str, ModuleType]:
        """Those that have been run, by their full names."""
        everything = list(sys.modules.items())
        return {name: module for name, module in everything if name.startswith(f"{self.name}.")}

    def forget(self) -> None:
        for name in (self.name, *self.modules()):
            sys.modules.pop(name, None)

    def source(self, name: str) -> Source | None:
        if name not in self.sources:
            self.sources[name] = self._read(name)
        return self.sources[name]

    def reachable_sources(self) -> Sources:
        """What the file's imports lead to, whether or not they have run yet."""
        found: Sources = {}
        waiting = [self.main]
        while waiting:
            if not (name := waiting.pop()) or name in found:
                continue
            if name == ANY_MODULE:
                found[name] = None
                waiting += self._all_names("", self.folders)
            else:
                found[name] = source = self.source(name)
                waiting.append(name.rpartition(".")[0])
                waiting += imported_names(name, source) if source else ()
        return found

    def imports_late(self) -> bool:
        """Whether any of its functions imports one of its modules."""
        return any(
            imported == ANY_MODULE or self.source(imported.partition(".")[0])
            for name, source in self.reachable_sources().items()
            if source
            for imported in imported_names(name, source, late_only=True)
        )

    def _all_names(self, prefix: str, folders: Sequence[str]) -> Iterator[str]:
        for module in pkgutil.iter_modules(folders, prefix):
            if source := self.source(module.name):
                yield module.name
                yield from self._all_names(f"{module.name}.", source.folders)

    def _read(self, name: str) -> Source | None:
        parent, _, last = name.rpartition(".")
        if parent:
            above = self.source(parent)
            return read_module(last, above.folders) if above else None
        source = read_module(name, self.folders) if _may_be_sibling(name) else None
        # As in Python, a mere folder gives way. A library stays the one that everyone imports.
        gives_way = source and (source.file is None or is_library_file(source.file))
        return None if gives_way and _is_ordinary_module(name) else source

    def full_name(self, name: str) -> str:
        """The name under which this package's code finds the module that it calls `name`."""
        self._take_new_paths()
        first = name.partition(".")[0]
        return f"{self.name}.{name}" if _may_be_sibling(first) and self.source(first) else name

    def _import(
        self, name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
    ) -> Any:
        full_name = name if level else self.full_name(name)
        module = builtins.__import__(full_name, globals, locals, fromlist, level)
        if full_name != name and not fromlist:
            return sys.modules[f"{self.name}.{name.partition('.')[0]}"]
        return _Importlib(self.name) if module is importlib else module

    def exec_module(self, module: ModuleType) -> None:
        source = self.source(module.__name__.partition(".")[2])
        if source and source.file:
            vars(module)["__builtins__"] = self.builtins
            with self._owning_new_paths():
                exec(compile(source.content, source.file, "exec"), vars(module))

    @contextmanager
    def _owning_new_paths(self) -> Iterator[None]:
        """Folders that a module adds to `sys.path` are searched for this package alone."""
        if self._path_before is not None:  # an outer import is watching already
            yield
            return
        self._path_before = list(sys.path)
        try:
            yield
        finally:
            self._take_new_paths()
            self._path_before = None

    def _take_new_paths(self) -> None:
        before = self._path_before
        if before is None:
            return
        new = [p for p in sys.path if p not in before and not is_library_file(str(p))]
        first = list(takewhile(new.__contains__, sys.path))
        for folder in new:
            sys.path.remove(folder)
        if new:
            ordered = (*first, *self.folders, *new)
            self.folders = list(dict.fromkeys(str(Path(folder).resolve()) for folder in ordered))
            self.sources = {name: source for name, source in self.sources.items() if source}


def _may_be_sibling(name: str) -> bool:
    # A folder of agents may well hold a `random.py`.
    return name.isidentifier() and name != _OURS and name not in sys.stdlib_module_names


def _is_ordinary_module(name: str) -> bool:
    spec = PathFinder.find_spec(name)
    return spec is not None and spec.has_location


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package = package_holding(name)
        source = package.source(name.partition(".")[2]) if package else None
        if source is None:
            return None
        if source.file and not source.file.endswith(".py"):
            return importlib.util.spec_from_file_location(name, source.file)
        spec = ModuleSpec(name, package, origin=source.file)
        spec.has_location = source.file is not None
        spec.submodule_search_locations = list(source.folders) or None
        return spec


class _Importlib:
    """Stands in for `importlib`, whose `import_module` does not go through `__import__`."""

    def __init__(self, package_name: str) -> None:
        self._package_name = package_name

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib, name)

    def import_module(self, name: str, package: str | None = None) -> ModuleType:
        own = sys.modules[self._package_name].__loader__
        return importlib.import_module(own.full_name(name), package)  # type: ignore[union-attr]
