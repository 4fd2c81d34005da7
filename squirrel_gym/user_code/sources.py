"""Reading the modules that lie beside a user's file, without running them."""

import ast
from collections.abc import Iterable, Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from itertools import chain
from pathlib import Path
from typing import NamedTuple

#: Stands for a module whose name is worked out only when the code runs.
ANY_MODULE = "*"


class Source(NamedTuple):
    #: None for a package that has no `__init__.py`.
    file: str | None
    content: bytes = b""
    #: Where its submodules are, if it is a package.
    folders: tuple[str, ...] = ()


def read_module(name: str, folders: Iterable[str]) -> Source | None:
    """The module that Python would find for the undotted `name`, searching `folders` alone."""
    bare_folders = []
    for folder in folders:
        package = Path(folder, name)
        if (file := package / "__init__.py").is_file():
            return Source(str(file), file.read_bytes(), (str(package),))
        for suffix in (*EXTENSION_SUFFIXES, ".py"):
            if (file := Path(folder, name + suffix)).is_file():
                return Source(str(file), file.read_bytes())
        if package.is_dir():
            bare_folders.append(str(package))
    return Source(None, folders=tuple(bare_folders)) if bare_folders else None


def imported_names(name: str, source: Source, *, late_only: bool = False) -> Iterator[str]:
    """The full name of all that the module `name` may import; or only inside its functions."""
    try:
        roots: list[ast.AST] = [ast.parse(source.content)]
    except (SyntaxError, ValueError):  # it is reported if the module is ever run
        return
    if late_only:
        roots = [n for n in ast.walk(roots[0]) if isinstance(n, ast.FunctionDef | ast.Lambda)]
    package = name.split(".") if source.folders else name.split(".")[:-1]
    for node in chain.from_iterable(map(ast.walk, roots)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, names, level):
                base = package[: len(package) - level + 1] if level else []
                yield from (".".join(filter(None, [*base, module, each.name])) for each in names)
            case ast.Call(
                ast.Name("import_module" | "__import__") | ast.Attribute(attr="import_module"),
                arguments,
            ):
                match arguments:
                    case [ast.Constant(str(imported))]:
                        yield imported
                    case _:
                        yield ANY_MODULE
