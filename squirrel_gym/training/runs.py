"""A finished run, and the file that holds one."""

import copy
import io
import json
import platform
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, get_origin

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ..display import Overview, Shown
from ..files import FilePath, write_atomically
from ..kit.initial_values import INITIAL_Q, table_among, with_table_labelled
from ..kit.schedules import Schedule
from ..mdp.making import make_env, with_reset_options
from ..mdp.policies import counts_steps
from ..mdp.problem import Problem
from ..mdp.reset_options import ResetOptions
from ..mdp.table_record import TableRecord
from ..mdp.trust import Env
from ..numerals import number
from ..validation import check_integer
from ..version import VERSION
from .same_env import check_remade
from .saved_arrays import named, numbered
from .saved_options import UNSAVED, are_whole, read_options, write_options

FORMAT, VERSIONS = "squirrel-gym run", (1, 2)
# Each array, and the numbers of dimensions that it may have.
_ARRAYS = {
    "policy": (1, 2, 3),
    "q": range(1, 65),
    "returns": (1,),
    "lengths": (1,),
    "checkpoints": (2,),
    "visits": (2,),
    "regret": (1,),
}
_OPTIONAL_ARRAYS = ("q", "visits", "regret")
# These arguments leave every step as it is.
_PRESENTATION = ("render_mode", "max_episode_steps")


@dataclass(frozen=True, eq=False, repr=False)
class Run(Shown):
    """What `train` returns: what was learned, how each episode went, and how to repeat it.

    It serves wherever a policy is asked for, and brings its own env.

    Attributes:
        policy: The learned action, or a row of probabilities, for each state. If `counts_steps`,
            it has a first axis for the step.
        q: The agent's action values, or None if it has none.
        returns: The total reward of each training episode, exploration included.
        lengths: The steps of each training episode.
        checkpoints: Rows of episodes done, steps taken, the greedy policy's exact return, and
            epsilon.
        measures: For each name that `measure` gave, an entry for each row of `checkpoints`.
        visits: How often training took each action in each state. None in files of 0.1.0.
        learner: The trained agent, which `train` can go on with. None in a loaded run.
        engine: "compiled" or "stepwise".
        why_stepwise: Why it was not compiled, or None if it was.
        notes: The message of each `TrainingWarning`.
        agent, settings, seed: The agent's name, all of its settings, and the run's seed.
        total_steps: The budget, if that was in steps; otherwise None.
        env_id, env_args, wrappers, step_limit, reset_options: How the env was made and reset.
        env_traits: What tells its env from others with the same id and arguments.
        env_table: The env's table, if the env was a `TableEnv`.
        versions: The versions of the packages that made the run.

    Example:
        >>> run = sg.train("q-learning", "SquirrelMaze-v0", episodes=100)
        >>> run.q.shape, run.returns.shape, run.settings["gamma"]
        ((64, 4), (100,), 0.99)
    """

    policy: NDArray[Any]
    q: NDArray[np.float64] | None
    returns: NDArray[np.float64]
    lengths: NDArray[np.int64]
    #: Rows of episodes done, steps taken, the greedy policy's exact return, and epsilon.
    checkpoints: NDArray[np.float64]
    agent: str
    settings: dict[str, Any]
    seed: int
    env_id: str | None
    env_args: dict[str, Any]
    wrappers: list[str]
    step_limit: int
    engine: str
    why_stepwise: str | None
    notes: list[str]
    versions: dict[str, str]
    #: What tells its env from others with the same id and arguments. Empty in files of 0.1.0.
    env_traits: dict[str, str] = field(default_factory=dict)
    #: What every reset was given. A table that was made with them already has their start.
    reset_options: dict[str, Any] = field(default_factory=dict)
    #: The env itself, if that was a TableEnv.
    env_table: TableRecord | None = None
    #: How often training took each action in each state. None in files of 0.1.0.
    visits: NDArray[np.int64] | None = None
    #: For each name that `measure` gave, an entry for each row of `checkpoints`.
    measures: dict[str, NDArray[Any]] = field(default_factory=dict)
    #: The budget, if that was in steps.
    total_steps: int | None = None
    #: The trained agent itself, which `train` can go on with. No file or pickle holds it.
    learner: Any = None
    find_regret: Any = None

    def __getstate__(self) -> dict[str, Any]:
        """An agent may not pickle, or its class may be unknown where the run is opened."""
        return self._stored_fields() | {"learner": None, "find_regret": _keeper(self.regret)}

    def _stored_fields(self) -> dict[str, Any]:
        return {
            each.name: getattr(self, each.name) for each in fields(self) if each.type is not Any
        }

    def __copy__(self) -> "Run":
        return replace(self)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Run":
        parts = copy.deepcopy(self.__getstate__(), memo)
        with suppress(Exception):  # it may hold something, such as a lock, that cannot be copied
            parts["learner"] = copy.deepcopy(self.learner, memo)
        return replace(self, **parts)

    @property
    def env_name(self) -> str:
        """The env's id or, if it has none, what messages and plots call it."""
        known = self.env_table.name if self.env_table else self.env_traits.get("class")
        return self.env_id or known or "an env with no id"

    @property
    def episodes(self) -> int:
        """The number of training episodes."""
        return len(self.returns)

    @property
    def steps(self) -> int:
        """The number of steps in all the training episodes."""
        return int(self.lengths.sum())

    @cached_property
    def regret(self) -> NDArray[np.float64] | None:
        """After each episode, the sum so far of the ceiling minus the return.

        None if the env has no ceiling, and in files of 0.1.0.
        """
        return self.find_regret() if self.find_regret else None

    @property
    def counts_steps(self) -> bool:
        """Whether `policy` has a first axis for the step within the episode."""
        return self.visits is not None and counts_steps(self.policy.shape, *self.visits.shape)

    def _overview(self) -> Overview:
        tenth = max(self.episodes // 10, 1)
        first, last = (
            number(part.mean()) for part in (self.returns[:tenth], self.returns[-tenth:])
        )
        settings = with_table_labelled(self.settings).items()
        facts = {
            "trained": f"{self.episodes:,} episodes, {self.steps:,} steps ({self.engine})",
            "return": f"{first} in the first {tenth:,} episodes and {last} in the last, exploring",
            "settings": ", ".join(f"{name}={value!s:.40}" for name, value in settings) or "none",
        }
        if self.counts_steps:
            facts["policy"] = f"one for each of {len(self.policy):,} steps"
        return Overview(f"Run of {self.agent} on {self.env_name}, seed {self.seed}", facts)

    def make_env(self, **changes: Any) -> Env:
        """Make the run's env again, from the table that it carries or from a registered id.

        Every reset of it gets the run's `reset_options`. No file or module is ever loaded.

        Args:
            **changes: Arguments of the env that replace the run's, as in `slip=0.1`.

        Returns:
            A new env.

        Raises:
            ValueError: If the id and arguments do not give the env that was trained on, as after
                its `P` was edited. Where that is in doubt, there is a warning instead.

        Example:
            >>> run = sg.train("q-learning", "SquirrelMaze-v0")
            >>> slippery = run.make_env(slip=0.1)
            >>> sg.evaluate(run, slippery).mean_return < sg.evaluate(run).mean_return
            True
        """
        if self.env_table and changes.keys() <= {"max_episode_steps"}:
            limit = changes.get("max_episode_steps", self.step_limit)
            # Tabulating may stop at the step limit, so what lies beyond it is not known.
            limit = check_integer("the step limit of a run's table", limit, 1, self.step_limit)
            return self.env_table.make_env(limit)
        env_id = self._registered_id()

        def make(arguments: dict[str, Any]) -> Env:
            env = make_env(env_id, self.env_args | arguments, self.step_limit)
            return with_reset_options(env, self.reset_options)

        env = make(changes)
        if changes.keys() <= set(_PRESENTATION):
            check_remade(self, Problem(env), changed=False)
            return env
        try:
            original = make({})
        except Exception:  # the changes may be the cure, such as the new path of a file
            return env
        with original:
            check_remade(self, Problem(original), changed=True)
        return env

    def _registered_id(self) -> str:
        """The id from which the env can be made again. A ValueError says why there is none."""
        if wrappers := [name for name in self.wrappers if name != ResetOptions.__name__]:
            raise ValueError(f"the run's env was wrapped in {', '.join(wrappers)}")
        if self.env_id is None or self.env_id not in gym.registry:
            only_table = "; the run has its table, which takes no arguments and draws no pictures"
            raise ValueError(
                f"the run's env, {self.env_name}, is not registered"
                + (only_table if self.env_table else "")
            )
        if UNSAVED in json.dumps(as_json(self.env_args)):
            raise ValueError("the run's env had arguments that a file cannot hold")
        if not are_whole(self.reset_options):
            raise ValueError("the run's env had reset options that a file cannot hold")
        return self.env_id

    def save(self, path: FilePath) -> None:
        """Write the run, all but its `learner`, as a NumPy archive that `sg.load` reads.

        The file holds no pickle, and is never left half written.

        Args:
            path: The file, such as "run.npz". One that is already there is replaced.

        Example:
            >>> sg.train("q-learning", "SquirrelMaze-v0", episodes=100).save("run.npz")
            >>> sg.load("run.npz").episodes
            100
        """
        write_atomically(path, self.to_bytes())

    def to_bytes(self) -> bytes:
        facts = {key: value for key, value in self._stored_fields().items() if key not in _ARRAYS}
        arrays = {name: array for name in _ARRAYS if (array := getattr(self, name)) is not None}
        if (table := table_among(self.settings)) is not None:
            arrays[INITIAL_Q] = table
            facts["settings"] = self.settings | {INITIAL_Q: {UNSAVED: "ndarray"}}
        facts["reset_options"] = write_options(self.reset_options)
        facts["env_table"] = self.env_table and self.env_table.name
        facts["measures"] = list(self.measures)
        # The oldest version that can hold the run, so that the most releases can open it.
        version = 2 if self.counts_steps or (self.q is not None and self.q.ndim != 2) else 1
        header = json.dumps({"format": FORMAT, "version": version, **as_json(facts)})
        arrays |= self.env_table.to_arrays() if self.env_table else {}
        arrays |= numbered("measure", self.measures)
        file = io.BytesIO()
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)
        return file.getvalue()


def load(path: FilePath) -> Run:
    """Read a saved run. Nothing that the file names is imported or run."""
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(archive["header"].tobytes())
                is_ours, version = header["format"] == FORMAT, header["version"]
                if is_ours and version in VERSIONS:
                    return _checked(_parts(header, archive))
        except Exception as error:  # damage surfaces as zip, zlib, NumPy and JSON errors alike
            raise ValueError(f"{path} is damaged or is not a saved run ({error})") from error
    if not is_ours:
        raise ValueError(f"{path} is not a saved run")
    raise ValueError(f"{path} has format version {version}; upgrade squirrel-gym to read it")


def _parts(header: dict[str, Any], archive: Mapping[str, Any]) -> dict[str, Any]:
    parts = {"env_traits": {}, "total_steps": None, **header}
    parts |= {name: archive.get(name) for name in _ARRAYS}
    parts["reset_options"] = read_options(header.get("reset_options", {}))
    parts["learner"], parts["find_regret"] = None, _keeper(parts["regret"])
    if (table := table_among(archive)) is not None:
        parts["settings"][INITIAL_Q] = table
    parts["measures"] = named("measure", header.get("measures", []), archive)
    name = header.get("env_table")
    parts["env_table"] = None if name is None else TableRecord.from_arrays(str(name), archive)
    return parts


def _keeper(regret: NDArray[np.float64] | None) -> Any:
    return None if regret is None else partial(np.asarray, regret)


def _checked(parts: dict[str, Any]) -> Run:
    kinds = {each.name: each.type for each in fields(Run) if each.type is not Any}
    for name in kinds | _ARRAYS:
        if not _is_of_kind(name, parts[name], kinds.get(name)):
            raise ValueError(f"its {name} is missing or of the wrong kind")
    run = Run(**{each.name: parts[each.name] for each in fields(Run)})
    if any(part is not None and len(part) != run.episodes for part in (run.lengths, run.regret)):
        raise ValueError("its returns and lengths differ in number, or its regret does")
    n_states = run.policy.shape[1 if run.counts_steps else 0]
    if run.visits is not None and len(run.visits) != n_states:
        raise ValueError("its visits do not fit its policy")
    if any(len(values) != len(run.checkpoints) for values in run.measures.values()):
        raise ValueError("its measures and checkpoints differ in number")
    if run.env_table and n_states != run.env_table.table.n_states:
        raise ValueError("its policy does not fit its table")
    return run


def _is_of_kind(name: str, part: Any, kind: Any) -> bool:
    if name in _ARRAYS:
        absent = part is None and name in _OPTIONAL_ARRAYS
        return absent or (np.ndim(part) in _ARRAYS[name] and part.dtype.kind in "iufb")
    origin = get_origin(kind)
    return isinstance(part, origin if origin in (dict, list) else kind)


def as_json(value: Any) -> Any:
    """`value` in JSON's types. What has no such form is replaced by a note of its type."""

    def convert(item: object) -> object:
        if isinstance(item, np.ndarray | np.generic):
            return item.tolist()
        if isinstance(item, Schedule | Path):
            return str(item)
        return {UNSAVED: type(item).__name__}

    return json.loads(json.dumps(value, default=convert, skipkeys=True))


def versions() -> dict[str, str]:
    return {
        "squirrel-gym": VERSION,
        "gymnasium": gym.__version__,
        "numpy": np.__version__,
        "python": platform.python_version(),
    }
