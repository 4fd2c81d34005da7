"""The agents and envs of a study: how they travel to a worker, and what identifies them."""

import hashlib
import io
import pickle
from dataclasses import dataclass, field
from pathlib import Path
from types import FunctionType
from typing import Any

from ..mdp.problem import Problem
from ..mdp.trust import Env, layers
from ..plugins.agent_files import package_holding
from ..plugins.fingerprint import Fingerprint, Scope
from ..training.runs import as_json
from .packing import pack, user_modules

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
        identity = digest(code.digest, *_sources(code.modules))
        try:
            return cls(label, agent, Pickled(identity, pack(agent, code.modules)))
        except (pickle.PicklingError, TypeError) as error:
            raise ValueError(f"it cannot be copied to a worker: {error}") from error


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
            data = pack(env, code.modules if code else ())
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


def _sources(module_names: set[str]) -> list[bytes]:
    """The text of these modules, and of all that an agent's file can import from beside it."""
    # Not the script that starts the study: editing its number of seeds changes no agent.
    texts = set()
    for module in user_modules(module_names):
        if package := package_holding(module.__name__):
            found = package.reachable_sources().items()
            texts |= {name.encode() + source.content for name, source in found if source}
        elif (file := getattr(module, "__file__", None)) and Path(file).is_file():
            texts.add(Path(file).read_bytes())
    return sorted(texts)
