"""The studies that a store holds. Each of its finished runs is in one of them."""

import html
import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import gymnasium as gym

from .records import StudyRecord, budget_from, distinct_label, env_label
from .results import Results, read_results
from .store import Store


def read_store(store: Store) -> Results:
    """The latest study, with those before it that have runs of their own in `earlier`."""
    unseen = {key: store.finished_seeds(key) for key in store.keys()}  # noqa: SIM118
    found: list[Results] = []
    read_table = cache(store.table)

    def take(facts: dict[str, Any]) -> None:
        results, is_new = read_results(store, StudyRecord.from_facts(facts, read_table)), False
        for sample in (*results.samples, *results.retests.values()):
            seeds = unseen.get(sample.setup.key, set())
            is_new |= any(run.seed in seeds for run in sample.finished)
            seeds.difference_update(sample.returns)
        if is_new or (results.reused and not found):
            found.append(results)

    if unseen:
        for facts in store.studies() or _last_reported(store):
            take(facts)
    groups = defaultdict(list)
    for key in (key for key, seeds in unseen.items() if seeds):
        facts = store.setup_facts(key)
        groups[budget_from(facts), facts["checkpoints"]].append(key)
    for keys in reversed(groups.values()):
        take(_from_setups(store, keys, sorted({seed for key in keys for seed in unseen[key]})))
    if not found:
        raise ValueError(f"{store.path} holds no runs")
    return replace(found[0], earlier=found[1:])


def record_last_report(store: Store) -> None:
    """Keep the labels that only the files beside a store have, before those are replaced."""
    if not store.query("SELECT 1 FROM studies LIMIT 1"):
        for facts in _last_reported(store):
            store.add_study(facts)


def _last_reported(store: Store) -> list[dict[str, Any]]:
    """A store with no record of its studies still knows which runs its last report was about."""
    if not (written := store.written_file("results.json")):
        return []
    facts = _from_setups(store, *written[1])
    with suppress(OSError):
        if page := store.unedited_file("report.html"):
            recipes = re.findall("<pre>(.*)</pre>", page.decode(), re.DOTALL)
            facts["recipe"] = html.unescape("".join(recipes))
        if text := store.unedited_file("results.json"):
            exported, envs = json.loads(text), facts["envs"]
            facts |= {"title": exported["title"], "versions": exported["versions"], "envs": {}}
            for setup, summary in zip(facts["setups"], exported["summary"], strict=True):
                facts["envs"][summary["env"]] = envs[setup["env"]]
                setup |= {"agent": summary["agent"], "env": summary["env"]}
                names = "|".join(map(re.escape, setup["settings"]))
                _, *parts = re.split(f"(?:^|, )({names})=", summary["settings"])
                typed = dict(zip(parts[::2], parts[1::2], strict=True))
                setup["given"] = list(typed)
                setup["typed"] = {n: t for n, t in typed.items() if t != str(setup["settings"][n])}
    return [facts]


def _from_setups(store: Store, keys: list[str], seeds: list[int]) -> dict[str, Any]:
    """A study of these runs, with labels that are made up from what each setup says of itself."""
    labels: dict[str, str] = {}
    agents: dict[str, list[str]] = defaultdict(list)
    envs: dict[str, Any] = {}
    setups = []
    for key in keys:
        facts = store.setup_facts(key)
        env, settings = facts["env"], facts["settings"]
        if (env_text := json.dumps(env)) not in labels:
            labels[env_text] = distinct_label(_label(env), envs)
            envs[labels[env_text]] = env
        alike = agents[json.dumps([facts["agent"], env_text, settings])]  # the code has differed
        alike.append(distinct_label(facts["agent"], alike))
        names = {"key": key, "agent": alike[-1], "env": labels[env_text]}
        setups.append(facts | names | {"given": list(settings), "texts": {}, "typed": {}})
    plain = {"title": "Stored runs", "seeds": seeds, "recipe": "", "versions": facts["versions"]}
    return plain | {"envs": envs, "setups": setups}


def _label(env: dict[str, Any]) -> str:
    spec = gym.registry.get(env["id"])
    usual, limit = (spec.kwargs, spec.max_episode_steps) if spec else ({}, None)
    args = {k: v for k, v in env["args"].items() if str(v) != str(usual.get(k))}
    label = env_label(env["id"], args | env.get("reset_options", {}))
    return label if limit in (None, env["step_limit"]) else f"{label}, {env['step_limit']} steps"
