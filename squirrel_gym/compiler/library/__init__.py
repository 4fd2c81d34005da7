"""Stand-ins for the functions that agents call most, in plain Python that is inlined like theirs.

Tests such as `isinstance` and `array.ndim` are settled while compiling. If a stand-in can then
still return NotImplemented, Python does the job instead. A `raise` is a trap. Indices into arrays
are not checked here.
"""

from . import builtins, elementwise, heaps, reductions, sampling

__all__ = ["builtins", "elementwise", "heaps", "reductions", "sampling"]
