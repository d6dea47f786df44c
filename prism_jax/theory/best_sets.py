"""Every best set of an environment, listed only on demand, since ties can be astronomical."""

import math
import sys
from collections.abc import Iterable, Iterator
from itertools import combinations, islice

import numpy as np

from prism_jax.core import Environment, subsets
from prism_jax.envs import ranked
from prism_jax.envs.table import Table
from prism_jax.theory import models
from prism_jax.theory.models import Arms, Ints


class BestSets:
    """Iterate for each best set as a tuple of arms; `count` is their number, however large."""

    def __init__(self, env: Environment) -> None:
        self._model = model = models.form(env)
        if isinstance(model, Table):
            self.count = int(np.count_nonzero(model.gaps == 0))
            return
        strength = models.strengths(model)
        if strength is None:  # A flat gap, whose first k arms are best.
            strength = (np.arange(env.n) < env.k).astype(np.float64)
        margin = ranked.margins(strength, env.k)
        self._sure, self._tied = np.flatnonzero(margin > 0), np.flatnonzero(margin == 0)
        self.count = math.comb(len(self._tied), env.k - len(self._sure))

    def __iter__(self) -> Iterator[Arms]:
        if isinstance(self._model, Table):
            for _, sets in best_rows(self._model):
                yield from map(tuple, sets.tolist())
        else:
            for rest in combinations(self._tied, self._model.k - len(self._sure)):
                yield models.as_arms([*self._sure, *rest])

    def __contains__(self, arms: Iterable[int]) -> bool:
        model, shown = self._model, sorted(arms)
        if not len(shown) == len(set(shown) & set(range(model.n))) == model.k:
            return False
        if isinstance(model, Table):
            return bool(model.gaps[subsets.rank(np.array(shown, np.int64), model.n)] == 0)
        return set(self._sure) <= set(shown) <= {*self._sure, *self._tied}

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self.count > sys.maxsize:
            raise ValueError(
                f"there are {subsets.in_words(self.count)} best sets, too many for len or list; "
                "use .count, or itertools.islice for the first few"
            )
        return self.count

    def __repr__(self) -> str:
        shown = ", ".join(map(str, islice(self, 5)))
        return f"[{shown}{f', ... ({subsets.in_words(self.count)} in all)' * (self.count > 5)}]"


def best_rows(table: Table) -> Iterator[tuple[Ints, Ints]]:
    """The ranks and the arms of a table's best sets, a bounded number at a time."""
    ranks, step = np.flatnonzero(table.gaps == 0), max(2**17 // table.k, 256)
    for first in range(0, len(ranks), step):
        some = ranks[first : first + step]
        yield some, subsets.unrank(some, table.n, table.k)
