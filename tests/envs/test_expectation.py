"""What leaping reads from a model is its own Q."""

import jax
import numpy as np
import pytest
from support import slope

import prism_jax as pj
from prism_jax.core.x64 import enable_x64
from prism_jax.envs.random_utility import RandomUtility

envs = pj.envs
MODELS = {
    "table": lambda: envs.paper("camera", bound=3),
    "mnl": lambda: envs.mnl(slope(70), 5, outside=0.5, bound=2),
    "independent": lambda: envs.independent(slope(9), 4),
    "flat_gap": lambda: envs.flat_gap(12, 4, 0.1, violation=0.05),
    "mixed_mnl": lambda: envs.mixed_mnl([slope(5), slope(5)[::-1] ** 2], [0.3, 0.7], 2),
    "random_utility": lambda: envs.random_utility(slope(70), 3, bound=2),
    "many_utilities": lambda: envs.random_utility(slope(66), 40, outside=-3),
    "far_utilities": lambda: envs.random_utility(60 * slope(65) - 30, 2),
    "batch": lambda: envs.stack([envs.mnl(slope(6), 2), envs.mnl(slope(6)[::-1], 2, bound=2)]),
    "utility_batch": lambda: envs.stack(envs.random_utility(x * slope(65), 1) for x in (1, -4)),
}


@pytest.mark.exhaustive
@pytest.mark.parametrize("name", MODELS)
def test_means_and_gaps(name):
    env, runs = MODELS[name](), np.arange(16)
    assert isinstance(env, RandomUtility) == ("utilit" in name)
    order = np.random.default_rng(0).random((16, env.n)).argsort()
    order[0] = np.arange(env.n)
    sets, mask = np.sort(order[:, : env.k]), order.argsort() < env.k
    instance = np.int32(runs % (env.instances or 1))
    with enable_x64():
        expect = jax.jit(lambda env: env.expectation(instance)(mask.T, np.int32(sets.T)))
        means, gap = map(np.asarray, expect(env))
    q = env.q(sets).reshape(-1, *sets.shape)[instance, runs]
    np.testing.assert_allclose(means.T, q, rtol=0, atol=1e-10)
    np.testing.assert_allclose(gap, np.ravel(env.value)[instance] - q.sum(1), rtol=0, atol=1e-9)
