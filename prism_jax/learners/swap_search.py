"""Local search over sets, after OSUB (Combes and Proutiere, 2014), recalled from the source."""

from typing import ClassVar, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jaxtyping import Array, ArrayLike, Bool, Float, Int

from prism_jax.core import Environment, Feedback, Learner, Noise, Problem, Sum, top_k
from prism_jax.core.lanes import materialize, pick, row_numbers, sums_before, total
from prism_jax.core.selection import MAX_SCORES
from prism_jax.learners.kl_ucb import kl_upper

_REFRESH = 16  # Stretches between new indices for the sets not shown, which rise only as ln t.
_UNTRIED = np.float32(np.inf)


class Neighbourhood(NamedTuple):
    """The leader is the arms whose `place` is below k. It is set 0, and each other set exchanges
    two places (see `_exchanges`). `wins` sums rewards in units of B.
    """

    place: Int[Array, "arm run"]
    pulls: Int[Array, "set run"]
    wins: Sum
    indices: Float[Array, "set run"]


class Stretch(NamedTuple):
    """The set on show, and what has yet to be added to its statistics."""

    chosen: Int[Array, "run"]
    mask: Bool[Array, "arm run"]
    rounds: Int[Array, "run"]
    wins: Float[Array, "run"]


class Search(NamedTuple):
    problem: Problem
    known: Neighbourhood
    current: Stretch


class SwapSearch(Learner):
    """Run KL-UCB on the total rewards of a leading set and its k (n - k) single swaps.

    It assumes nothing about single arms, and finds a swap-optimal set: one that no single swap
    improves, which need not be the best set. The first leader is random.

    Of those sets it shows the one with the largest q such that
    ``tosses kl(mean, q) <= ln(all their pulls / pulls)``. The mean is a share of the largest
    total, B for one-winner rewards and k B otherwise; a round is k tosses if rewards are
    independent, and otherwise one. OSUB remembers every set. The rest is ours:

    - A swap takes the lead when it has a higher mean than the leader and 1.5 times its pulls, or
      as many pulls and a mean one standard error higher. So near ties seldom change places.
    - The n - 1 sets that neighbour both leaders, or are the old one, keep their statistics.
    - It is on a plateau when most sets have ``1024 + t / (16 sets)`` pulls, as only ties go on
      earning that many. Then a swap needs only to match the leader's mean, and the old leader is
      forgotten, or its luck would win the lead back. Such moves grow in number as ln t.
    - It chooses anew every ``sqrt(t / sets) / 2`` rounds, and at least every `stretch` rounds.
      The index of a set that is not shown is brought up to date at every 16th choice.
    """

    stretch: int = 64
    batched: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("stretch", 1, 128)  # So that float32 counts a stretch's wins at any k.

    def objection(self, env: Environment) -> str | None:
        swaps = env.k * (env.n - env.k)
        if swaps < MAX_SCORES:
            return None
        return f"scores k (n - k) swaps, here {swaps:,}; its limit is {MAX_SCORES - 1:,}"

    def init(self, problem: Problem, noise: Noise) -> Search:
        n, k, runs = problem.n, problem.k, problem.horizon.shape
        leader = top_k(jnp.zeros((n, *runs)), k, noise)
        before = sums_before(jnp.int32(leader))
        place = jnp.where(leader, before, k + row_numbers(leader) - before)
        pulls = jnp.zeros((1 + k * (n - k), *runs), jnp.int32)
        wins = Sum.zeros(*pulls.shape)
        known = Neighbourhood(place, pulls, wins, jnp.full(pulls.shape, _UNTRIED))
        return Search(problem, known, Stretch(pulls[0], leader, pulls[0], wins.high[0]))

    def select(self, state: Search, t: Array, noise: Noise) -> tuple[Array, Search]:
        problem, known, current = state
        # All runs choose in the same rounds, and the rounds between touch no set's statistics.
        length = jnp.int32(jnp.sqrt(jnp.float32(t) / (4 * len(known.pulls))))
        length = jnp.clip(length, 1, self.stretch)

        def next_stretch(known: Neighbourhood, last: Stretch) -> tuple[Neighbourhood, Stretch]:
            known = _learn(problem, known, last, t)
            indices = lax.cond(
                t % (_REFRESH * length) == 0,
                lambda: _index(problem, known.pulls, known.wins.high, total(known.pulls)),
                lambda: known.indices,
            )
            return known._replace(indices=indices), _choose(problem, known.place, indices, noise)

        known, current = lax.cond(t % length == 0, next_stretch, lambda *same: same, known, current)
        return current.mask, Search(problem, known, current)

    def update(self, state: Search, t: Array, mask: Array, feedback: Feedback) -> Search:
        problem, _, current = state
        if problem.rewards == "real":
            wins = total(feedback.rewards) / problem.bound
        else:
            wins = total(jnp.float32(feedback.rewards > 0))
        current = current._replace(rounds=current.rounds + 1, wins=current.wins + wins)
        return state._replace(current=current)


def _index(problem: Problem, pulls: Array, wins: Array, all_pulls: Int[Array, "run"]) -> Array:
    mean, tosses = _as_coin(problem, pulls, wins)
    ratio = jnp.float32(materialize(all_pulls)) / jnp.float32(jnp.maximum(pulls, 1))
    level = jnp.log(jnp.maximum(ratio, 1)) / tosses
    return jnp.where(pulls > 0, kl_upper(materialize(mean), materialize(level)), _UNTRIED)


def _choose(problem: Problem, place: Array, index: Array, noise: Noise) -> Stretch:
    """Start a stretch on the set with the largest index."""
    chosen = pick(row_numbers(index), top_k(index, 1, noise))
    drop, add = (_entry(places, chosen) for places in _exchanges(problem))
    mask = (place < problem.k) ^ (place == drop) ^ (place == add)
    return Stretch(chosen, mask, jnp.zeros_like(chosen), jnp.zeros_like(index[0]))


def _learn(problem: Problem, known: Neighbourhood, last: Stretch, t: Array) -> Neighbourhood:
    """Count a stretch, and make its set the leader if it has earned that."""
    pulls = _entry(known.pulls, last.chosen) + last.rounds
    wins = Sum(*(_entry(part, last.chosen) for part in known.wins)).add(last.wins)
    index = _index(problem, pulls, wins.high, total(known.pulls) + last.rounds)
    challenger = _as_coin(problem, pulls, wins.high)
    leader = _as_coin(problem, known.pulls[0], known.wins.high[0])
    contest = (last.chosen > 0) & (known.pulls[0] > 0)
    sideways = materialize(_on_plateau(known.pulls, t) & (challenger[0] >= leader[0]))
    moves = materialize(contest & (sideways | _overtakes(*challenger, *leader)))

    # When the two arms trade places, sets in the same row or column of swaps stay where they are.
    drops, adds = _exchanges(problem)
    drop, add = _entry(drops, last.chosen), _entry(adds, last.chosen)
    rows, place = row_numbers(known.pulls), known.place
    shown, kept = rows == last.chosen, (drops == drop) | (adds == add)

    def revised(old: Array, new: Array, blank: ArrayLike = 0) -> Array:
        new, old_leader = materialize(new), materialize(jnp.where(sideways, blank, old[0]))
        others = jnp.where(shown, old_leader, jnp.where(kept, old, blank))
        moved = jnp.where(rows == 0, new, others)
        return materialize(jnp.where(moves, moved, jnp.where(shown, new, old)))

    place = jnp.where(moves & ((place == drop) | (place == add)), drop + add - place, place)
    pulls, wins = jax.tree.map(revised, (known.pulls, known.wins), (pulls, wins))
    return Neighbourhood(place, pulls, wins, revised(known.indices, index, _UNTRIED))


def _overtakes(mean: Array, tosses: Array, rival: Array, rival_tosses: Array) -> Array:
    pooled = (mean * tosses + rival * rival_tosses) / (tosses + rival_tosses)
    error = jnp.sqrt(pooled * (1 - pooled) * (1 / tosses + 1 / rival_tosses))
    margin = jnp.where(tosses >= 1.5 * rival_tosses, 0, error)
    return (tosses >= rival_tosses) & (mean - rival > margin)


def _on_plateau(pulls: Int[Array, "set run"], t: Array) -> Bool[Array, "run"]:
    sets = len(pulls)
    return total(jnp.int32(pulls >= 1024 + t // (16 * sets))) > sets // 2


def _as_coin(problem: Problem, pulls: Array, wins: Array) -> tuple[Array, Array]:
    """A set's mean total as a share of the largest, and the tosses of a coin that it rests on."""
    rounds = jnp.float32(jnp.maximum(pulls, 1))
    most = rounds * (1 if problem.rewards == "one_winner" else problem.k)
    return jnp.minimum(wins / most, 1), most if problem.rewards == "independent" else rounds


def _exchanges(problem: Problem) -> Int[Array, "2 set 1"]:
    """The place that each set drops and the one that it adds. The leader's two are the same."""
    swaps = np.mgrid[: problem.k, problem.k : problem.n].reshape(2, -1, 1)
    return jnp.asarray(np.insert(swaps, 0, 0, axis=1), jnp.int32)


def _entry(x: Array, row: Int[Array, "run"]) -> Array:
    return materialize(jnp.take_along_axis(x, row[None], axis=0, mode="clip")[0])
