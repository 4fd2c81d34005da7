"""`list`."""

from collections import Counter, defaultdict

import click

from .printing import print_facts


@click.command("list")
def list_all() -> None:
    """Show the installed agents with their settings, and the envs."""
    import gymnasium as gym

    from ..envs.registration import BENCHMARK_IDS, CUSTOM_ID, ENV_IDS
    from ..plugins.contract import settings_of, summary_of
    from ..plugins.discovery import plugins
    from ..user_code.targets import PluginError

    click.secho("Agents", bold=True)
    meanings: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name, plugin in sorted(plugins().items()):
        origin = f"{plugin.distribution} {plugin.version}"
        click.echo(f"{click.style(name, bold=True)} ({origin})")
        if name != plugin.name:
            click.secho(
                f"  Error: {plugin.name!r} names several plugins; use the name above.", fg="red"
            )
        try:
            cls = plugin.load()
        except PluginError as error:
            click.secho(f"  Error: {error}", fg="red")
            continue
        settings = settings_of(cls).items()
        click.echo(f"  {summary_of(cls) or 'It has no docstring.'}")
        defaults = (key if each.required else f"{key}={each.default}" for key, each in settings)
        click.echo(f"  {'  '.join(defaults) or 'No settings.'}")
        for key, each in settings:
            if each.help:
                meanings[key, each.help].append(name)
    click.secho("\nSettings", bold=True)
    uses = Counter(key for key, _ in meanings)
    for (key, meaning), agents in sorted(meanings.items()):
        whose = f" ({', '.join(agents)})" if uses[key] > 1 else ""
        click.echo(f"  {key}{whose}: {meaning}")
    click.secho("\nEnvs", bold=True)
    limits = {env_id: gym.spec(env_id).max_episode_steps for env_id in ENV_IDS + BENCHMARK_IDS}
    facts = {env_id: f"{n} steps" if n else "--env-arg size=N" for env_id, n in limits.items()}
    print_facts(facts | {CUSTOM_ID: "--maze FILE"})
    click.echo("  and any Gymnasium env with finite spaces: FrozenLake-v1, Blackjack-v1, ...")
    click.echo("  or one of your own, as file.py:Class")
