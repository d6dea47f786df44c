"""JAX's 64-bit mode, for one block of code."""

from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any

import jax


def enable_x64() -> AbstractContextManager[Any]:
    """A context that holds on this thread alone. Convert results to NumPy before leaving it."""
    home = jax if hasattr(jax, "enable_x64") else import_module("jax.experimental")  # Before 0.8.
    return home.enable_x64(True)
