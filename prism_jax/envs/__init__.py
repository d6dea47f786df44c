"""The reward models. Arms count from 0."""

from prism_jax.envs.ballots import ballots
from prism_jax.envs.context_dependent import context_dependent
from prism_jax.envs.flat_gap import flat_gap
from prism_jax.envs.independent import independent
from prism_jax.envs.lower_bound import lower_bound
from prism_jax.envs.markov_chain import markov_chain
from prism_jax.envs.mixed_mnl import mixed_mnl
from prism_jax.envs.mnl import mnl
from prism_jax.envs.paper import PAPER_NAMES, paper
from prism_jax.envs.preference_matrix import preference_matrix
from prism_jax.envs.random_prism import random_prism
from prism_jax.envs.random_utility import random_utility
from prism_jax.envs.ratings import ratings
from prism_jax.envs.stack import stack
from prism_jax.envs.table import from_function, from_table

__all__ = [
    "PAPER_NAMES",
    "ballots",
    "context_dependent",
    "flat_gap",
    "from_function",
    "from_table",
    "independent",
    "lower_bound",
    "markov_chain",
    "mixed_mnl",
    "mnl",
    "paper",
    "preference_matrix",
    "random_prism",
    "random_utility",
    "ratings",
    "stack",
]
