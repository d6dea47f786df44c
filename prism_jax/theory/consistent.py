"""Strong consistency (the paper's Definition 1): one ordering of the arms that every swap obeys."""

import heapq
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from prism_jax.core import Environment, subsets
from prism_jax.envs import ranked
from prism_jax.envs.flat_gap import FlatGap
from prism_jax.envs.table import Table
from prism_jax.theory import models
from prism_jax.theory.models import Arms, Floats, Ints


class Objection(NamedTuple):
    """Why `above` cannot rank above `below`: shown beside `others` in place of `below`, it lowers
    its own mean (`arm` is `above`) or the set's total (`arm` is None), or raises the mean of an
    `arm` among the others, by `amount`.
    """

    above: int
    below: int
    others: Arms
    arm: int | None
    amount: float


@dataclass(frozen=True, eq=False, repr=False)
class Consistency:
    """An `order` of the arms, strongest first, or else a `witness` that there is none: objections
    that form a loop, so that every ordering meets one of them.
    """

    env: Environment
    order: Arms | None
    witness: tuple[Objection, ...] = ()

    @property
    def holds(self) -> bool:
        return self.order is not None

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        name = self.env.name
        if self.order is not None:
            return f"{name} is strongly consistent: {models.in_a_row(self.env, self.order, ' > ')}"
        return "\n  ".join([f"{name} is not strongly consistent", *map(self._says, self.witness)])

    def _says(self, why: Objection) -> str:
        above, below = self.env.labels[why.above], self.env.labels[why.below]
        if why.arm is None or why.arm == why.above:
            effect = f"{'the set' if why.arm is None else 'it'} earns {why.amount:.6g} less"
        else:
            effect = f"{self.env.labels[why.arm]} earns {why.amount:.6g} more"
        place = f"in its place beside {models.in_braces(self.env, why.others)}"
        return f"{above} cannot rank above {below}: {place}, {effect}"


def consistency(env: Environment) -> Consistency:
    """Look for an ordering in which swapping any arm for a higher one never lowers that place's
    mean or the set's total, and never raises another arm's mean. Rounding is as in `check`.
    """
    model, n, k = models.form(models.single(env)), env.n, env.k
    if (strength := models.strengths(model)) is not None:
        return Consistency(env, tuple(ranked.strongest(strength, n).tolist()))
    if isinstance(model, FlatGap) and model.violation > 0 and 1 < k < n:
        others = [np.arange(k - 1)[None]]
        pair = _objection(model, k - 1, k, others), _objection(model, k, k - 1, others)
        return Consistency(env, None, pair)
    if isinstance(model, FlatGap) or k == n:
        return Consistency(env, tuple(range(n)))
    return Consistency(env, *_search(model))


def _search(table: Table) -> tuple[Arms | None, tuple[Objection, ...]]:
    """Guess an order and learn from the swaps that break it, until it holds or they loop."""
    n, tolerance = table.n, models.tolerance(table)
    score = sum(np.bincount(sets.ravel(), q.ravel(), n) for sets, q in models.rows(table))
    higher: dict[int, set[int]] = {arm: set() for arm in range(n)}

    def against(above: int, below: int) -> Objection:
        return _objection(table, above, below, _others(n, table.k))

    while True:
        try:
            order = _sorted(higher, score)
        except CycleError as error:
            return None, tuple(against(low, high) for high, low in pairwise(error.args[1]))
        pairs, amounts = _broken(table, order, tolerance)
        if not len(pairs):
            return tuple(order.tolist()), ()
        above, below = pairs[amounts.argmax()].tolist()
        if (reverse := against(below, above)).amount > tolerance:
            return None, (against(above, below), reverse)
        for above, below in np.unique(pairs, axis=0).tolist():
            higher[above].add(below)


def _sorted(higher: dict[int, set[int]], score: Any) -> Ints:
    """The arms by falling score, except that each waits for those known to be `higher`."""
    sorter, ready, order = TopologicalSorter(higher), list[tuple[float, int]](), []
    sorter.prepare()
    while sorter.is_active():
        for arm in sorter.get_ready():
            heapq.heappush(ready, (-score[arm], arm))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return np.array(order)


def _broken(table: Table, order: Ints, tolerance: float) -> tuple[Ints, Floats]:
    """The pairs (above, below) that `order` gets wrong, and by how much.

    Beside any k - 1 others, comparing each remaining arm with the next compares them all.
    """
    pairs, amounts = [], []
    for others in _others(table.n, table.k):
        is_free = np.ones((len(others), table.n), bool)
        np.put_along_axis(is_free, others, False, axis=1)
        arms = order[np.nonzero(is_free[:, order])[1].reshape(len(others), -1)]
        amount = np.diff(_merits(table, others, arms), axis=1).max(-1)
        row, place = np.nonzero(amount > tolerance)
        pairs.append(np.stack([arms[row, place], arms[row, place + 1]], -1))
        amounts.append(amount[row, place])
    return np.concatenate(pairs), np.concatenate(amounts)


def _objection(env: Environment, above: int, below: int, chunks: Iterable[Ints]) -> Objection:
    """The strongest case against ranking `above` over `below`, beside any of these others."""
    worst = Objection(above, below, (), None, -math.inf)
    for others in chunks:
        others = others[~np.isin(others, (above, below)).any(1)]
        arms = np.broadcast_to([above, below], (len(others), 2))
        amounts = np.diff(_merits(env, others, arms), axis=1)[:, 0]
        if amounts.max(initial=-math.inf) > worst.amount:
            row, which = np.unravel_index(amounts.argmax(), amounts.shape)
            beside = models.as_arms(others[row])
            arm = (*beside, above, None)[which]
            worst = Objection(above, below, beside, arm, float(amounts[row, which]))
    return worst


def _merits(env: Environment, others: Ints, arms: Ints) -> Floats:
    """``[others, arm, k + 1]``: what a higher arm must not lower. That is, when it is shown with
    the others, the negatives of their means, its own mean and the total.
    """
    beside = np.broadcast_to(others[:, None], (*arms.shape, env.k - 1))
    q = env.q(np.concatenate([beside, arms[..., None]], -1))
    return np.concatenate([-q[..., :-1], q[..., -1:], q.sum(-1, keepdims=True)], -1)


def _others(n: int, k: int) -> Iterator[Ints]:
    """Every set of k - 1 arms, a bounded number at a time."""
    count, step = math.comb(n, k - 1), max(2**17 // (k * (n - k + 1)), 1)
    for first in range(0, count, step):
        yield subsets.unrank(np.arange(first, min(first + step, count)), n, k - 1)
