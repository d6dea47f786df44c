"""The learners. The command line and the contract tests find every name exported here."""

from prism_jax.learners.bg_cts import BGCTS
from prism_jax.learners.cucb import CUCB, CombUCB1
from prism_jax.learners.epsilon_greedy import EpsilonGreedy
from prism_jax.learners.escb import ESCB1, ESCB2
from prism_jax.learners.kl_ucb import KLUCB
from prism_jax.learners.max_min import MaxMinEM
from prism_jax.learners.mnl_explore_exploit import MNLExploreExploit
from prism_jax.learners.mnl_thompson import MNLThompson
from prism_jax.learners.ofu_mnl import OFUMNL
from prism_jax.learners.set_ucb import SetUCB
from prism_jax.learners.sparring import Sparring
from prism_jax.learners.stagewise import Stagewise
from prism_jax.learners.swap_search import SwapSearch
from prism_jax.learners.thompson import Thompson
from prism_jax.learners.ucb import UCB
from prism_jax.learners.uniform import Uniform
from prism_jax.learners.winner_beats_all import WinnerBeatsAll

__all__ = [
    "BGCTS",
    "CUCB",
    "ESCB1",
    "ESCB2",
    "KLUCB",
    "OFUMNL",
    "UCB",
    "CombUCB1",
    "EpsilonGreedy",
    "MNLExploreExploit",
    "MNLThompson",
    "MaxMinEM",
    "SetUCB",
    "Sparring",
    "Stagewise",
    "SwapSearch",
    "Thompson",
    "Uniform",
    "WinnerBeatsAll",
]
