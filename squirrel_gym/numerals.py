"""Numbers as people read them."""

import math


def number(value: float | None) -> str:
    """At least four significant digits, and never fewer than the whole part has."""
    if value is None:
        return "-"
    if not math.isfinite(value) or 0 < abs(value) < 1e-4:
        return f"{value:.3e}"
    magnitude = math.floor(math.log10(abs(float(f"{value:.4g}")))) if value else 0
    return f"{value + 0.0:.{max(1, 3 - magnitude)}f}"


def share(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.1%}"


def with_interval(value: float | None, interval: tuple[float, float] | None) -> str:
    return number(value) + (f" [{number(interval[0])}, {number(interval[1])}]" if interval else "")
