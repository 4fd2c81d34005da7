"""Loading a *target*: a name of the form `file.py:Name` or `module:Name`."""

import importlib
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from ..validation import suggestion
from .packages import run_file
from .tracebacks import describe


class PluginError(ImportError):
    """The code of an agent or an env could not be loaded."""


def split_target(target: str) -> tuple[str, str]:
    """The file or module, and the name in it. The last colon parts them, as a drive has one too."""
    place, _, name = target.rpartition(":")
    return place.strip(), name.strip()


def is_in_file(target: str) -> bool:
    return split_target(target)[0].endswith(".py")


def relative_to(folder: Path, target: str) -> str:
    """The target, with the path of any file starting from `folder`."""
    return str(folder / target) if is_in_file(target) else target


def refuse_bare_file(target: str, example: str) -> None:
    if target.endswith(".py") and ".py:" not in target:
        raise ValueError(f"name the class as well, as in {target}:{example}")


def load_module(target: str, description: str) -> ModuleType:
    place, _ = split_target(target)
    try:
        return run_file(Path(place)) if is_in_file(target) else importlib.import_module(place)
    except (Exception, SystemExit) as error:
        raise PluginError(f"cannot load {description}: {describe(error)}") from error


def load_target(target: str, description: str, fits: Callable[[object], bool]) -> Any:
    """What `target` names, which must be something that `fits`."""
    (place, name), module = split_target(target), load_module(target, description)
    found: Any = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), module)  # type: ignore[arg-type, return-value]
    if not fits(found):
        choices = [key for key, value in vars(module).items() if fits(value)]
        raise PluginError(
            f"cannot load {description}: {place} has no class {name!r}. "
            + suggestion(name, choices)
        )
    return found


@contextmanager
def importing_from(folder: Path) -> Iterator[None]:
    sys.path.append(str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))
