"""The agents and envs of a study: how they travel to a worker, and what identifies them."""

import hashlib
import io
import marshal
import pickle
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

import cloudpickle

from ..mdp.problem import Problem
from ..mdp.trust import Env, layers
from ..plugins.fingerprint import Fingerprint, Scope, is_installed
from ..training.runs import as_json

_OURS = __name__.partition(".")[0]


@dataclass(frozen=True)
class Pickled:
    """A pickled agent class or env. `identity` changes whenever its behaviour could."""

    identity: str
    data: bytes = field(compare=False, repr=False)

    def open(self) -> Any:
        return pickle.loads(self.data)


@dataclass(frozen=True, eq=False)
class AgentChoice:
    label: str
    cls: type
    pickled: Pickled

    @classmethod
    def of(cls, label: str, agent: type) -> "AgentChoice":
        code = Fingerprint([agent], Scope(agent))
        # Not the script that starts the study: editing its number of seeds changes no agent.
        files = (getattr(module, "__file__", None) for module in _modules(code.modules))
        sources = [Path(file).read_bytes() for file in files if file and Path(file).is_file()]
        return cls(label, agent, Pickled(digest(code.digest, *sources), _pack(agent, code.modules)))


@dataclass(frozen=True, eq=False)
class EnvChoice:
    label: str
    problem: Problem
    pickled: Pickled

    @classmethod
    def of(cls, label: str, env: Env) -> "EnvChoice":
        problem = Problem(env)
        code = Fingerprint(map(type, layers(env)), Scope(object)) if _is_custom(env) else None
        try:
            data = _pack(env, code.modules if code else ())
            identity = _env_identity(problem)
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"{label} cannot be copied to a worker: {error}") from error
        return cls(label, problem, Pickled(identity, data))

    def facts(self) -> dict[str, Any]:
        problem = self.problem
        return {
            "id": problem.name,
            "args": as_json(problem.arguments),
            "wrappers": [wrapper.__name__ for wrapper in problem.wrappers],
            "step_limit": problem.step_limit,
        }


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(p.encode() if isinstance(p, str) else p).digest() for p in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:32]


def content_digest(value: object) -> str:
    """Like a digest of the pickle, but with classes and functions known by their code."""

    class Describer(pickle.Pickler):
        def persistent_id(self, item: Any) -> str | None:
            if not isinstance(item, type | FunctionType):
                return None
            if item.__module__.partition(".")[0] == _OURS:
                return item.__qualname__
            return Fingerprint([item], Scope(item if isinstance(item, type) else object)).digest

    file = io.BytesIO()
    Describer(file, protocol=5).dump(value)
    return digest(file.getvalue())


def _is_custom(env: Env) -> bool:
    packages = {type(layer).__module__.partition(".")[0] for layer in layers(env)}
    return not packages <= {_OURS, "gymnasium"}


def _env_identity(problem: Problem) -> str:
    if problem.why_stepped:
        return digest(content_digest(problem.env), str(problem.step_limit))
    table, goals = problem.table, problem.goals
    arrays = table.offsets, table.probability, table.next_state, table.reward, table.terminated
    extras = problem.start, *(() if goals is None else (goals,))
    return digest(str(problem.step_limit), *(array.tobytes() for array in (*arrays, *extras)))


def _modules(names: Iterable[str]) -> list[Any]:
    others = (name for name in sorted(names) if name.partition(".")[0] not in (_OURS, "__main__"))
    return [sys.modules[name] for name in others if name in sys.modules]


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, item: Any) -> Any:
        if isinstance(item, CodeType):  # cloudpickle drops the file's name, which errors need
            return marshal.loads, (marshal.dumps(item),)
        return super().reducer_override(item)


def _pack(thing: object, module_names: Iterable[str]) -> bytes:
    """Local code travels whole, since a worker may lack the file or hold an older version."""
    local = [m for m in _modules(module_names) if not is_installed(m.__name__.partition(".")[0])]
    for module in local:
        cloudpickle.register_pickle_by_value(module)
    try:
        file = io.BytesIO()
        _Packer(file).dump(thing)
        return file.getvalue()
    finally:
        for module in local:
            cloudpickle.unregister_pickle_by_value(module)
