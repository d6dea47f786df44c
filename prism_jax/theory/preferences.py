"""Preference reversals and cycles (the paper's Example 1), with the sets that show them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.sparse import csgraph, csr_array

from prism_jax.core import Environment, checks, subsets
from prism_jax.envs.table import Table
from prism_jax.theory import models
from prism_jax.theory.models import Arms, Floats, Ints


@dataclass(frozen=True, eq=False, repr=False)
class Cycle:
    """``arms[i]`` earns ``margins[i]`` more than the next arm in ``sets[i]``, and the last arm
    beats the first. A reversal is a cycle of two.
    """

    env: Environment
    arms: Arms
    sets: tuple[Arms, ...]
    margins: tuple[float, ...]

    def __repr__(self) -> str:
        names = [self.env.labels[arm] for arm in (*self.arms, self.arms[0])]
        return "; ".join(
            f"{winner} beats {loser} by {margin:.3g} in {models.in_braces(self.env, arms)}"
            for (winner, loser), margin, arms in zip(pairwise(names), self.margins, self.sets)
        )


def reversals(env: Environment, limit: int = 10) -> list[Cycle]:
    """Up to `limit` pairs of arms that each beat the other in some set, the starkest first."""
    limit = checks.integer("limit", limit, 1, 2**62)
    lead, where = _leads(env)
    both_ways = np.triu(np.minimum(lead, lead.T))
    return [_cycle(env, pair, lead, where) for pair in _largest_first(both_ways)[:limit].tolist()]


def cycles(env: Environment, limit: int = 10) -> list[Cycle]:
    """Up to `limit` loops of three or more arms that each beat the next in some set.

    They are the shortest loop through each preference, taking the strongest preferences first.
    The list is empty only if there is no such loop.
    """
    limit = checks.integer("limit", limit, 1, 2**62)
    lead, where = _leads(env)
    found: dict[Arms, None] = {}
    for loop in _loops(lead) if lead.any() else ():
        found[tuple(np.roll(loop, -np.argmin(loop)).tolist())] = None
        if len(found) == limit:
            break
    return [_cycle(env, list(arms), lead, where) for arms in found]


def _leads(env: Environment) -> tuple[Floats, Ints]:
    """``[arm, rival]``: the most that the arm beats the rival by in any set, and that set's rank.

    Both are empty where the model's form rules loops out.
    """
    table = models.form(models.single(env))
    n = env.n if isinstance(table, Table) and 1 < env.k < env.n else 0
    lead, where, first = np.zeros(n * n), np.zeros(n * n, np.int64), 0
    for sets, q in models.rows(table) if n else ():
        for slot in range(env.k):
            pairs, margins = (
                (sets[:, slot, None] * n + sets).ravel(),
                (q[:, slot, None] - q).ravel(),
            )
            np.maximum.at(lead, pairs, margins)
            (records,) = np.nonzero(margins == lead[pairs])
            where[pairs[records]] = first + records // env.k
        first += len(sets)
    if n:
        lead[lead <= models.tolerance(table)] = 0
    return lead.reshape(n, n), where.reshape(n, n)


def _loops(lead: Floats) -> Iterator[list[int]]:
    graph = csr_array(lead)
    part = csgraph.connected_components(graph, connection="strong")[1]
    for winner, loser in _largest_first(lead * (part[:, None] == part)):
        # The direct way back would only be a reversal.
        without = graph.copy()
        if lead[loser, winner]:
            without[loser, winner] = 0
            without.eliminate_zeros()
        before = csgraph.breadth_first_order(without, loser)[1]
        path = [winner]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        if len(path) > 1:
            yield path[::-1]


def _largest_first(matrix: Floats) -> Ints:
    """The places of the positive entries."""
    return np.argwhere(matrix)[np.argsort(-matrix[matrix > 0], kind="stable")]


def _cycle(env: Environment, arms: list[int], lead: Floats, where: Ints) -> Cycle:
    steps = arms, np.roll(arms, -1)
    sets = subsets.unrank(where[steps], env.n, env.k)
    return Cycle(env, tuple(arms), tuple(map(models.as_arms, sets)), tuple(lead[steps].tolist()))
