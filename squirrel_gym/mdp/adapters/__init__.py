"""What we know of other packages' envs: one adapter for each."""

from .adapter import Adapter
from .cliff_walking import CliffWalking
from .frozen_lake import FrozenLake
from .taxi import Taxi

ADAPTERS = (FrozenLake(), CliffWalking(), Taxi())


def adapter_for(kind: type) -> Adapter | None:
    """The adapter for a class of env, or for the class that it derives from."""
    return next((adapter for adapter in ADAPTERS if issubclass(kind, adapter.kind)), None)
