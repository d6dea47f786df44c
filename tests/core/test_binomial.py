from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats
from support import assert_mean

from prism_jax.core import Noise
from prism_jax.core.binomial import attempt, binomial, multinomial
from prism_jax.core.x64 import enable_x64

RUNS, SLOTS = 2**14, 4
CASES = [
    *[(n, p) for n in (1, 2, 7, 20, 21, 100, 1e4, 1e8, 1e11, 1e13) for p in (0.03, 0.5, 0.8)],
    *[(1e11, mean / 1e11) for mean in (0.1, 9.99, 10.01, 40)],
    (1e13, 3e-13),
    (1e6, 1 - 1e-5),
]


@partial(jax.jit, static_argnums=0)
def _draw(sampler, trials, chances, seed):
    return sampler(trials, chances, Noise.from_key(jax.random.key(seed), RUNS))


def draw(sampler, trials, chances, seed=0):
    with enable_x64():
        chances = np.broadcast_to(np.reshape(chances, (-1, 1)), (SLOTS, RUNS)).astype(float)
        return np.asarray(_draw(sampler, np.full(RUNS, trials, float), chances, seed))


def assert_binomial(x, n, p):
    """A chi-squared test on up to 60 bins, with the tails in bins of their own."""
    law = stats.binom(int(n), p)
    z = np.linspace(-3.5, 3.5, 59)
    edges = np.unique(np.floor(law.mean() + law.std() * z))
    edges = edges[(law.cdf(edges) > 2e-4) & (law.sf(edges) > 2e-4)]
    expected = x.size * np.diff([0, *law.cdf(edges), 1])
    seen = np.bincount(edges.searchsorted(x.ravel()), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > 1e-4
    assert ((x >= 0) & (x <= n) & (x == x.round())).all()


@pytest.mark.parametrize(("seed", "case"), list(enumerate(CASES)))
def test_distribution(seed, case):
    assert_binomial(draw(binomial, *case, seed), *case)


@pytest.mark.parametrize(("n", "p"), [(3, 0.4), (19, 0.5), (1e11, 9.9e-11), (1e13, 1e-13)])
def test_small_means_invert_the_distribution_function(n, p):
    x = np.arange(min(n, 30))
    cdf = stats.binom.cdf(x, int(n), p)
    x, cdf = x[cdf < 1 - 1e-10], cdf[cdf < 1 - 1e-10]
    with enable_x64():
        for side in 0, 1:
            u = cdf + (side - 0.5) * 1e-12
            drawn = jax.jit(attempt)(np.full_like(u, n), np.full_like(u, p), u, u)
            np.testing.assert_array_equal(drawn, x + side)


@pytest.mark.parametrize(("n", "p"), [(20, 0.5), (1e3, 0.01), (1e6, 0.3), (1e11, 0.2), (1e13, 0.5)])
def test_large_means_are_accepted_in_proportion_to_their_probability(n, p):
    """Far finer than sampling: bisect for the largest v accepted at each u, against Hoermann's."""
    spread = np.sqrt(n * p * (1 - p))
    b = 1.15 + 2.53 * spread
    a, u = -0.0873 + 0.0248 * b + 0.01 * p, np.linspace(0.02, 0.98, 64)
    slope = a / np.minimum(u, 1 - u) ** 2 + b
    low, high = np.zeros(64), np.full(64, 2.0)
    with enable_x64():
        attempted = partial(jax.jit(attempt), jnp.full(64, n, float), jnp.full(64, p, float), u)
        x = np.asarray(attempted(np.full(64, 1e-200)))
        for _ in range(50):
            v = (low + high) / 2
            accepted = np.asarray(attempted(v)) >= 0
            low, high = np.where(accepted, v, low), np.where(accepted, high, v)
    law = stats.binom(int(n), p)
    height = law.pmf(x) / law.pmf(np.floor((n + 1) * p))
    np.testing.assert_allclose(low, height * slope / ((2.83 + 5.1 / b) * spread), 1e-7, 1e-13)
    assert 0.9 < low.max() <= 1


@pytest.mark.parametrize("n", [0, 1, 50, 1e13])
def test_certain_outcomes(n):
    assert ([0, n, n, 0] == draw(binomial, n, [0, 1, 1, 0]).T).all()
    assert ([0, n, 0, 0] == draw(multinomial, n, [0, 1, 0, 0]).T).all()
    assert (draw(multinomial, n, [0.25, 0, 0.5, 0.25]).sum(0) == n).all()


@pytest.mark.parametrize("n", [1, 30, 1e11])
@pytest.mark.parametrize("sampler", [binomial, multinomial])
def test_slots_together(sampler, n):
    p = np.array([0.1, 0.55, 0.05, 0.2])
    x = draw(sampler, n, p)
    for counts, chance in zip(x, p):
        assert_binomial(counts, n, chance)
    deviations = (x.T - n * p) / np.sqrt(n)
    covariance = np.diag(p) - (np.outer(p, p) if sampler is multinomial else np.diag(p * p))
    assert_mean(deviations[:, None] * deviations[..., None], covariance)


def test_a_run_does_not_depend_on_its_neighbours():
    mixed = np.where(np.arange(RUNS) % 2, 1e9, 25)
    together = draw(multinomial, mixed, [0.4, 0.2, 0.2, 0.1])
    np.testing.assert_array_equal(
        together[:, ::2], draw(multinomial, 25, [0.4, 0.2, 0.2, 0.1])[:, ::2]
    )


@pytest.mark.exhaustive
def test_many_slots_share_the_trials():
    p = np.linspace(0, 2 / 131, 131)
    with enable_x64():
        x = np.asarray(_draw(multinomial, np.full(RUNS, 900.0), np.tile(p[:, None], RUNS), 0))
    assert (x.sum(0) == 900).all()
    assert_mean(x.T, 900 * p)
    assert_binomial(x[30:100].sum(0), 900, p[30:100].sum())
