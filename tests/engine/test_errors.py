import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import UCB, Greedy

import prism_jax as pj

CAMERA = pj.envs.paper("camera")


class CoinsOnly(pj.learners.UCB):
    accepts = ("independent",)


class OneScore(pj.IndexLearner):
    def index(self, tally, context):
        return tally.mean.sum()


class ReturnsArms(Greedy):
    def select(self, state, t, noise):
        return jnp.arange(3), state


class Grows(Greedy):
    def update(self, state, t, mask, feedback):
        return state | {"pulls": mask}


BAD_INPUT = {
    "env must be an environment": {"env": "camera"},
    "write UCB(), with brackets": {"learner": pj.learners.UCB},
    "learner must be a Learner": {"learner": "ucb"},
    "at least one learner": {"learner": []},
    "lists UCB(alpha=2.0) 2 times": {"learner": [UCB, UCB]},
    "CoinsOnly needs independent rewards": {"learner": [UCB, CoinsOnly()]},
    "one score per arm": {"learner": [UCB, OneScore()]},
    "ReturnsArms.select must return (mask, state)": {"learner": ReturnsArms()},
    "Grows must keep its state's types and shapes": {"learner": Grows()},
    "horizon must be from 1 to 10,000,000,000,000, not 0": {"horizon": 0},
    "not 2,147,483,648": {"horizon": 2**31, "method": "step"},
    "horizon must be a whole number, not 2.5": {"horizon": 2.5},
    "horizon must be a single number": {"horizon": [10, 100]},
    "horizon must be finite": {"horizon": np.nan},
    "runs must be from 1": {"runs": -1},
    "runs must be a single number, not True": {"runs": True},
    "seed must be from 0": {"seed": -1},
    "checkpoints[1] is 101": {"checkpoints": [1, 101]},
    "checkpoints must be from 1": {"checkpoints": 0},
    "record must be one of counts, played, reward": {"record": ["count"]},
    "identifiers other than regret": {"record": {"pulls": "counts"}},
    "record needs a name": {"record": pj.learners.WinnerBeatsAll.Anchor()},
    "progress must be": {"progress": "yes"},
    "a result of 2,000,000,000 runs": {"runs": 2e9},
    "unexpected keyword argument 'rounds'": {"rounds": 5},
}


@pytest.mark.parametrize("message", BAD_INPUT)
def test_bad_input_is_named_before_anything_compiles(message, compilations):
    with pytest.raises((TypeError, ValueError)) as caught:
        pj.simulate(
            **{"env": CAMERA, "learner": UCB, "horizon": 100, "runs": 2} | BAD_INPUT[message]
        )
    assert message in str(caught.value)
    assert not compilations


class NanOnce(pj.learners.UCB):
    def index(self, tally, context):
        return super().index(tally, context).at[1].add(jnp.where(context.t == 333, jnp.nan, 0))


class OneMoreThenOneLess(pj.learners.UCB):
    def select(self, state, t, noise):
        shown = 3 + (t == 5) * 1 - (t == 6)
        return jnp.broadcast_to(jnp.arange(6)[:, None] < shown, state.pulls.shape), state


class HidesNan(Greedy):
    def update(self, state, t, mask, feedback):
        return state | {"total": state["total"] + feedback.rewards / mask}


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        (NanOnce, r"showed 0 arms instead of k = 3 in run \d+; .* NaN"),
        (OneMoreThenOneLess, "showed 4 arms instead of k = 3"),
        (HidesNan, r"ended run \d+ with NaN in its state"),
    ],
)
def test_a_faulty_learner_is_an_error_and_never_a_curve(kind, message):
    with pytest.raises(ValueError, match=message):
        pj.simulate(CAMERA, kind(), horizon=1000, runs=100)
    run = pj.rollout(CAMERA, kind(), jax.random.key(0), 1000)
    assert run.failed
    assert np.isnan(run.regret).all()
