"""Real voters as a reward model."""

from prism_jax.core import Environment, checks
from prism_jax.data import Ballots, read_ballots
from prism_jax.data.files import FilePath
from prism_jax.envs.table import from_means, of_all_sets


def ballots(
    path: FilePath | Ballots, k: int, top: int | None = None, *, bound: float = 1.0
) -> Environment:
    """Each round a random voter of a PrefLib file picks the shown item that they rank highest.

    Ties split evenly. Nothing is picked if no shown item is ranked, or within the first `top`
    ranks if that is given. Arm i is the file's item i + 1. PRISM need not hold.
    """
    bound = checks.bound(bound)
    voters = (path if isinstance(path, Ballots) else read_ballots(path)).top(top)
    n, k = checks.sizes(len(voters.labels), k)
    means = of_all_sets(voters.picks, n, k) / voters.counts.sum() * bound
    return from_means(means, n, name="ballots", bound=bound, labels=voters.labels)
