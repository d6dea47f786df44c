"""What a log leaves undecided."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import block_array, csr_array
from scipy.sparse.csgraph import connected_components

from prism_jax.core import checks
from prism_jax.data import ChoiceLog
from prism_jax.data.columns import listed


def notes(log: ChoiceLog) -> Iterator[str]:
    """Why some utilities have no finite maximum of the likelihood (Ford, 1957)."""
    items = log.items()
    never, always = items.chosen.values == 0, items.chosen.values == items.offered.values
    held = "the likelihood has no maximum, and only the penalty keeps the utility finite"
    if never.any():
        yield f"Never chosen: {_listed(log, never)}. So {held}. Read it as very low."
    if always.any():
        yield f"Always chosen: {_listed(log, always)}. So {held}. Read it as very high."
    apart = _apart(log, "strong") & ~never & ~always
    if apart.any():
        yield (
            f"No chain of choices runs both ways between {_listed(log, apart)} and the rest, "
            "so the penalty, not the data, sets how far apart they are."
        )


def checked_share(log: ChoiceLog, outside_share: float | None) -> float | None:
    """`outside_share`, which just those logs need that have no no-choice outcome."""
    if log.has_no_choice or log.rewards == "independent":
        if outside_share is not None:
            raise ValueError("outside_share is only for logs in which every round has one choice")
        return None
    if outside_share is None:
        raise ValueError(
            "every round of this log ends in a choice, so every set is worth 1 and none is best; "
            "give outside_share (--outside-share), the share of such visits that would end with "
            "no choice, such as 0.3, or name the outcome that means no choice with none (--none)"
        )
    share = checks.number("outside_share", outside_share, 1e-9, 1 - 1e-9)
    if (apart := _apart(log, "weak")).any():
        raise ValueError(
            f"the log never offers {_listed(log, apart)} together with the other items, "
            "so it cannot rank them; use one part at a time"
        )
    return share


def _apart(log: ChoiceLog, connection: str) -> Any:
    """The items cut off from most others, along the paths item -> set that it won -> item in it."""
    offered = log.offered
    won = csr_array((log.wins, offered.indices, offered.indptr), copy=True)
    unchosen = csr_array((log.rounds - won.sum(1))[None])
    outside = csr_array(np.ones((len(log.sizes), 1)) * log.has_no_choice)
    graph = block_array([[None, None, won.T], [None, None, unchosen], [offered, outside, None]])
    graph = csr_array(graph)
    graph.eliminate_zeros()
    part, n = connected_components(graph, connection=connection)[1], len(log.labels)
    return part[:n] != (part[n] if log.has_no_choice else np.bincount(part[:n]).argmax())


def _listed(log: ChoiceLog, mask: Any) -> str:
    return listed([log.labels[item] for item in np.flatnonzero(mask)])
