"""A batched JAX simulator for combinatorial bandits whose rewards depend on the set shown."""

import lazy_loader

__version__ = "0.1.0"
# The names in __init__.pyi load on first use, so that importing the package costs nothing.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
