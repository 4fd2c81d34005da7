"""The agents and envs of a study: what identifies them, and how they travel to a worker."""

import pickle
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..compiler.backup import beyond_undoing
from ..mdp.making import reset_options_of
from ..mdp.problem import Problem
from ..mdp.table_record import TableRecord
from ..mdp.trust import Env
from ..training.runs import as_json
from ..user_code.packages import package_holding
from .identity import Identity, digest, identify_env
from .packing import pack, user_modules


@dataclass(frozen=True)
class Pickled:
    """A copy for workers, and the digest that it must have there. `data` is None if none exists."""

    digest: str
    #: Workers keep what they have opened under this name, for as long as it can serve.
    name: str
    data: bytes | None = field(compare=False, repr=False)
    why_no_data: str = ""
    #: Whether a run would use up a part of the original, so that each needs a copy.
    wears_out: bool = False

    @classmethod
    def of(cls, thing: object, digest: str, code: Identity | None, study: str) -> "Pickled":
        name = uuid.uuid4().hex if code else digest
        worn = beyond_undoing(code.seen) if code else None
        try:
            data = pack(thing, code.modules if code else (), study)
        except Exception as error:  # objects refuse to be pickled with all sorts of errors
            if worn:
                raise _used_up(worn, error) from error
            return cls(digest, name, None, str(error))
        return cls(digest, name, data, wears_out=bool(worn))

    def source(self, original: Any) -> Callable[[], Any]:
        """What gives each run the thing."""
        return self.open if self.wears_out else lambda: original

    def open(self) -> Any:
        assert self.data is not None
        return pickle.loads(self.data)


@dataclass(frozen=True, eq=False)
class AgentChoice:
    label: str
    cls: type
    code: Identity
    #: A digest of `code` and of the text of its modules.
    identity: str
    pickled: Pickled

    @classmethod
    def of(cls, label: str, agent: type, study: str) -> "AgentChoice":
        code = Identity(agent, [agent])
        identity = digest(code.digest, *_sources(code.modules))
        return cls(label, agent, code, identity, Pickled.of(agent, code.digest, code, study))


@dataclass(frozen=True, eq=False)
class EnvChoice:
    label: str
    problem: Problem
    #: None if the env's table says all that there is to say.
    code: Identity | None
    #: A digest of the env and of the text of the modules that its code is in.
    identity: str
    pickled: Pickled
    is_by_id: bool
    table: TableRecord | None

    @classmethod
    def of(cls, label: str, env: Env, is_by_id: bool, study: str) -> "EnvChoice":
        problem = Problem(env)
        identity, code = identify_env(problem)
        pickled = Pickled.of(env, identity, code, study)
        if code and pickled.wears_out and identify_env(Problem(pickled.open()))[0] != identity:
            raise _used_up(beyond_undoing(code.seen), "its copy differs")
        identity = digest(identity, *_sources(code.modules)) if code else identity
        return cls(label, problem, code, identity, pickled, is_by_id, TableRecord.of(problem))

    def facts(self) -> dict[str, Any]:
        problem = self.problem
        facts = {
            "id": problem.name,
            "args": as_json(problem.arguments),
            "wrappers": [wrapper.__name__ for wrapper in problem.wrappers],
            "step_limit": problem.step_limit,
        }
        if options := reset_options_of(problem):
            facts["reset_options"] = as_json(options)
        return facts | ({"table": self.table.digest} if self.table else {})


def _used_up(kind: str | None, cause: object) -> ValueError:
    return ValueError(
        f"it holds a {kind}, which one run would use up for the next, and it cannot be copied "
        f"({cause}). Hold a list instead"
    )


def _sources(module_names: set[str]) -> list[bytes]:
    """The text of these modules, and of all that a user's file can import from beside it."""
    # Not the script that starts the study: editing its number of seeds changes no agent.
    texts = set()
    for module in user_modules(module_names):
        if package := package_holding(module.__name__):
            found = package.reachable_sources().items()
            texts |= {name.encode() + source.content for name, source in found if source}
        elif (file := getattr(module, "__file__", None)) and Path(file).is_file():
            texts.add(Path(file).read_bytes())
    return sorted(texts)
