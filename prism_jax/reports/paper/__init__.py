"""The paper's figures and tables. Each part computes one table, and draws from that alone."""

from prism_jax.reports.paper.report import Paper, paper

__all__ = ["Paper", "paper"]
