"""Ballots, and what their voters would pick from a set."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from prism_jax.core import checks


@dataclass(frozen=True, eq=False)
class Ballots:
    """``counts[b]`` voters put item i in place ``ranks[b, i]``: 1 is best and 0 is unacceptable."""

    labels: tuple[str, ...]
    ranks: NDArray[np.unsignedinteger]
    counts: NDArray[np.int64]

    def top(self, places: int | None) -> "Ballots":
        """Only the first `places` ranks stay acceptable. A tie is one rank."""
        if places is None:
            return self
        places = checks.integer("top", places, 1, checks.MAX_ARMS)
        return replace(self, ranks=self.ranks * (self.ranks <= places))

    def picks(
        self, sets: NDArray[np.int64], counts: NDArray[np.int64] | None = None
    ) -> NDArray[np.float64]:
        """``[..., set, slot]``: how many voters like that item best in the set; ties split evenly.

        ``counts[..., ballot]`` stands in for the voters, as when they are resampled.
        """
        voters = (self.counts if counts is None else counts).astype(float)
        # Unsigned 0 - 1 wraps round, which puts unacceptable items last.
        places = np.ascontiguousarray(self.ranks.T, np.min_scalar_type(self.ranks.max())) - 1
        unacceptable = np.iinfo(places.dtype).max
        picks = np.zeros((*voters.shape[:-1], *sets.shape))
        step = max(1, 2**20 // (sets.shape[1] * len(self.ranks)))
        for first in range(0, len(sets), step):
            shown = places[sets[first : first + step]]
            wins = shown == shown.min(1, keepdims=True).clip(max=unacceptable - 1)
            tied = wins.sum(1, keepdims=True, dtype=np.min_scalar_type(sets.shape[1]))
            # Whole numbers add up exactly, so that sets of equal value come out tied.
            for size in range(1, int(tied.max()) + 1):
                whole = np.tensordot(voters, wins & (tied == size), (-1, -1))
                picks[..., first : first + step, :] += whole / size
        return picks

    def __repr__(self) -> str:
        return f"<Ballots: {self.counts.sum():,} voters, {len(self.labels):,} items>"
