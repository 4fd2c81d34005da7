"""From the entries under a study's `envs` to envs with labels."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym

from ..mdp.making import check_reset_options
from ..mdp.request import EnvRequest
from ..mdp.trust import Env, name_of
from ..user_code.targets import is_in_file, relative_to
from ..validation import check_flag, check_integer, check_names
from .choices import EnvChoice
from .entries import as_list, blaming, typed
from .records import distinct_label, env_label

_KEYS = ("id", "label", "args", "step_limit", "reset_options", "tabulate", "reveal", "ignore")


class EnvEntry(NamedTuple):
    key: str
    #: The id or the env as it was given, whereas a path in `request` starts from the study's file.
    given: str | Env
    request: EnvRequest
    step_limits: list[int | None]
    label: str | None


def read_env_entry(key: str, entry: Any, folder: Path) -> EnvEntry:
    entry = entry if isinstance(entry, Mapping) else {"id": entry}
    with blaming(key):
        check_names("key", entry, _KEYS)
        env = typed("id", entry.get("id"), str | gym.Env, "an env's id")
        if not isinstance(env, str) and entry.keys() & {"args", "step_limit"}:
            raise ValueError("args and step_limit go with an id, not with an env already made")
        args = typed("args", entry.get("args", {}), Mapping, "a table")
        ignore = typed("ignore", entry.get("ignore", []), list | tuple, "a list of names")
        request = EnvRequest(
            relative_to(folder, env) if isinstance(env, str) else env,
            {name: folder / arg if name.endswith("_file") else arg for name, arg in args.items()},
            reset_options=check_reset_options(entry.get("reset_options", {})),
            tabulate=check_flag("tabulate", entry.get("tabulate", False)),
            reveal=check_flag("reveal", entry.get("reveal", False)),
            ignore=[typed("each of ignore", name, str, "a name") for name in ignore],
        )
        limits = as_list("step_limit", entry.get("step_limit"))
        limits = [n if n is None else check_integer("step_limit", n, 1) for n in limits]
        label = typed("label", entry.get("label"), str | None, "text")
        return EnvEntry(key, env, request, limits, label)


def env_choices(entries: list[EnvEntry], study: str) -> list[EnvChoice]:
    choices: dict[str, EnvChoice] = {}
    for entry in entries:
        # Each limit is tabulated anew, since a table need not hold what lies beyond its limit.
        for limit in entry.step_limits:
            with blaming(entry.key):
                request = replace(entry.request, step_limit=limit)
                source = request.source()
                label = distinct_label(_label(entry, source, limit), choices)
                env, is_by_id = replace(request, env=source).make(), isinstance(entry.given, str)
                choices[label] = EnvChoice.of(label, env, is_by_id, study)
    return list(choices.values())


def _label(entry: EnvEntry, source: Env, limit: int | None) -> str:
    label = entry.label or _made_up_label(entry, source)
    names_limit = limit is not None and (entry.label is None or len(entry.step_limits) > 1)
    return f"{label}, {limit} steps" if names_limit else label


def _made_up_label(entry: EnvEntry, source: Env) -> str:
    given, request, spec = entry.given, entry.request, source.unwrapped.spec
    name = given if isinstance(given, str) and is_in_file(given) else name_of(source)
    args = request.args
    if spec and spec.id in gym.registry and not isinstance(given, str):
        usual = gym.registry[spec.id].kwargs
        args = {k: v for k, v in spec.kwargs.items() if repr(v) != repr(usual.get(k))}
    notes = []
    if request.tabulates:
        notes.append("tabulated, revealed" if request.reveal else "tabulated")
    if request.ignore:
        notes.append(f"ignoring {' and '.join(request.ignore)}")
    return env_label(name, {**args, **request.reset_options}, *notes)
