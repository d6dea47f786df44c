"""The contracts between learners, environments and the engine, and the parts they share."""

from prism_jax.core.environment import BINARY, Environment, Expect, Outcome, Pull
from prism_jax.core.index import Context, IndexLearner
from prism_jax.core.learner import Feedback, Learner, Problem
from prism_jax.core.noise import Noise
from prism_jax.core.pytree import Pytree, static
from prism_jax.core.recorder import Recorder, Round, Sum
from prism_jax.core.selection import TIE_TOLERANCE, top_k
from prism_jax.core.tally import Counts, Tally

__all__ = [
    "BINARY",
    "TIE_TOLERANCE",
    "Context",
    "Counts",
    "Environment",
    "Expect",
    "Feedback",
    "IndexLearner",
    "Learner",
    "Noise",
    "Outcome",
    "Problem",
    "Pull",
    "Pytree",
    "Recorder",
    "Round",
    "Sum",
    "Tally",
    "static",
    "top_k",
]
