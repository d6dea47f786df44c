"""Learners and checks that several test files use."""

from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np

import prism_jax as pj
from prism_jax.reports.paper.sizes import Effort, Size

UCB = pj.learners.UCB()


class Fixed(pj.IndexLearner):
    """Always shows the arms with the largest given scores."""

    scores: np.ndarray
    tries_each_arm_first = False

    def index(self, tally, context):
        return self.scores


def showing(arms, n):
    return Fixed(np.isin(np.arange(n), arms).astype(float))


class Greedy(pj.Learner):
    """Epsilon-greedy as a user would write it for one run, with sorts and `jax.random`."""

    epsilon: float = 0.1

    def init(self, problem, noise):
        return {"problem": problem, "pulls": jnp.zeros(problem.n), "total": jnp.zeros(problem.n)}

    def select(self, state, t, noise):
        n, k = state["problem"].n, state["problem"].k
        order = jax.random.permutation(noise.key(), n)
        means = (state["total"] + 1) / (state["pulls"] + 1)
        means = jnp.where(noise.uniform() < self.epsilon, 0, means)
        arms = order[jnp.argsort(-means[order])[:k]]
        return jnp.zeros(n, bool).at[arms].set(True), state

    def update(self, state, t, mask, feedback):
        return state | {"pulls": state["pulls"] + mask, "total": state["total"] + feedback.rewards}


def every_set(n, k):
    return np.array(list(combinations(range(n), k)))


def slope(n):
    return 1 - 0.8 * np.arange(1, n + 1) / n


def assert_mean(samples, expected, errors=4):
    """The mean over the first axis is within `errors` standard errors of `expected`."""
    samples = np.asarray(samples, float)
    error = samples.std(0, ddof=1) / np.sqrt(len(samples))
    np.testing.assert_array_less(abs(samples.mean(0) - expected), errors * error + 1e-12)


def assert_frequency(hits, trials, probability, errors=4.5):
    """Binomial counts are within `errors` standard errors of their expectation."""
    error = np.sqrt(trials * probability * (1 - probability))
    np.testing.assert_array_less(abs(hits - trials * probability) - errors * error, 1e-6)


TINY_PAPER = Size(
    "tiny",
    figure3=Effort(2000, 8),
    table1=Effort(10_000, 8),
    theorem4=Effort(100_000, 8),
    lemmas=Effort(500, 8),
    cell_seconds=(0, 0.002),
    figure3_on=("preference_matrix",),
    table1_on=("preference_matrix",),
    lemmas_on=("camera",),
    learners=("ESCB1", "MaxMinEM", "Stagewise"),
    arms=(3, 6),
    gaps=(0.4, 0.2),
)
