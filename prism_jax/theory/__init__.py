"""What the paper assumes and proves, asked of any environment."""

from prism_jax.theory.prism import Check, check

__all__ = ["Check", "check"]
