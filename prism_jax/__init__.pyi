from . import core, data, envs, fit, learners, plot, reports, studies, testing, theory
from .core import IndexLearner, Learner, Recorder, static, top_k
from .engine import rollout, simulate
from .studies import load, summary, sweep

__version__: str
__all__ = [
    "IndexLearner",
    "Learner",
    "Recorder",
    "core",
    "data",
    "envs",
    "fit",
    "learners",
    "load",
    "plot",
    "reports",
    "rollout",
    "simulate",
    "static",
    "studies",
    "summary",
    "sweep",
    "testing",
    "theory",
    "top_k",
]
