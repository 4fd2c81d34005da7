"""`check-agent` and `check-env`."""

from collections.abc import Callable
from typing import Any

import click

from . import env_options, options

_skip = options.together(
    click.option("--skip", multiple=True, metavar="PROMISE", help="A promise to waive; repeatable.")
)


@click.command("check-agent")
@click.argument("agent")
@options.settings
@_skip
def check_agent(agent: str, settings: dict[str, Any], skip: tuple[str, ...]) -> int:
    """Test that AGENT (a name, module:Class or file.py:Class) keeps the contract."""
    from ..checks.agents import AgentCheckError, check_agent

    return _print_check(lambda: check_agent(agent, skip=skip, settings=settings), AgentCheckError)


@click.command("check-env")
@click.argument("env")
@env_options.arguments
@env_options.step_limit
@env_options.reset_options
@env_options.ignore
@_skip
def check_env(
    env: str, args: dict[str, Any], step_limit: int | None, reset_options: Any, **how: Any
) -> int:
    """Look for the usual faults in ENV (an id, module:Class or file.py:Class)."""
    from ..checks.envs import EnvCheckError, check_env
    from ..mdp.making import make_env

    made = make_env(env, args, step_limit)
    return _print_check(
        lambda: check_env(made, reset_options=reset_options or None, **how), EnvCheckError
    )


def _print_check(check: Callable[[], list[str]], failure: type[Exception]) -> int:
    try:
        kept = check()
    except failure as error:
        click.echo(error)
        return 1
    for promise in kept:
        click.echo(f"{click.style('ok', fg='green')}  {promise}")
    return 0
