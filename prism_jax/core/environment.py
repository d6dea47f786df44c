"""What the engine needs from a reward model, and what users can ask of one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax.core import Tracer
from jaxtyping import Array, Bool, Float, Int
from numpy.typing import ArrayLike, NDArray

from prism_jax.core import subsets
from prism_jax.core.noise import Noise
from prism_jax.core.pytree import Pytree, static

BINARY = "one_winner", "independent"  # The kinds of reward that are 0 or B.


class Outcome(NamedTuple):
    """Each arm's reward, the set's gap (0 for a best set), and the user's id if there is one."""

    rewards: Float[Array, "arm run"]
    gap: Float[Array, "run"]
    user: Int[Array, "run"] | None = None


Pull = Callable[[Bool[Array, "arm run"], Noise], Outcome]
Expect = Callable[
    [Bool[Array, "arm run"], Int[Array, "slot run"]],
    tuple[Float[Array, "slot run"], Float[Array, "run"]],
]


class Environment(Pytree, ABC):
    """A reward model for sets of k out of n arms.

    `value` is the best set's expected total reward and `gap` its lead over the next distinct
    value (inf if every set ties). Leaves are float64; in a batch each leads with the instance.
    """

    n: int = static()
    k: int = static()
    rewards: str = static()
    name: str = static()
    labels: tuple[str, ...] = static()
    bound: Any
    value: Any
    gap: Any

    @property
    def instances(self) -> int | None:
        """The size of a batch, or None for a single environment."""
        return len(self.bound) if np.ndim(self.bound) else None

    @property
    def users(self) -> int:
        """How many users there are to tell apart; 0 if rounds are anonymous."""
        return 0

    def can_always_reward(self) -> bool:
        """Whether some set has a reward in every round. False if the parameters are traced."""
        mean = self.value if self.rewards == "one_winner" else self._largest_mean()
        return not isinstance(mean, Tracer) and bool(np.any(mean >= (1 - 1e-9) * self.bound))

    def _largest_mean(self) -> Any:
        """The largest mean of any arm in any set; `value` is one upper bound."""
        return self.value

    def q(self, arms: ArrayLike) -> NDArray[np.float64]:
        """The mean reward of each of k `arms` when they are shown together, in the order given.

        `arms` may hold many sets, ``[..., k]``. A batch adds a leading instance axis.
        """
        return self._q(subsets.checked("arms", arms, self.n, self.k))

    @abstractmethod
    def _q(self, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        """`q` for sets that are known to be valid."""

    @abstractmethod
    def sampler(self, instance: Int[Array, "run"]) -> Pull:
        """The reward function for runs that play these instances."""

    def expectation(self, instance: Int[Array, "run"]) -> Expect:
        """For leaping: a function from the shown set, as a mask and as its k arms in rising
        order, to those arms' means and the set's gap, in float64.

        Defining it promises that `sampler` draws each round afresh, with exactly these means.
        A model without it steps, as does a subclass that changes `sampler` alone.
        """
        raise NotImplementedError

    def per_run(self, instance: Int[Array, "run"], *leaves: Array) -> list[Array]:
        """Parameters with a last axis that broadcasts against the runs."""
        if self.instances is None:
            return [leaf[..., None] for leaf in leaves]
        return [jnp.moveaxis(leaf[instance], 0, -1) for leaf in leaves]

    def per_set(self, leaf: ArrayLike, sets: NDArray[np.int64]) -> NDArray[np.float64]:
        """A scalar parameter shaped to broadcast against `q`'s result."""
        return np.reshape(leaf, np.shape(leaf) + (1,) * sets.ndim)

    def __repr__(self) -> str:
        size = f"n={self.n}, k={self.k}, {self.rewards} rewards"
        if self.instances is not None:
            return f"<{self.name}: {size}, {self.instances:,} instances>"
        if not isinstance(self.value, float):
            return f"<{self.name}: {size}>"
        return f"<{self.name}: {size}, best value {self.value:.6g}, gap {self.gap:.6g}>"


def arm_names(labels: Any, n: int) -> tuple[str, ...]:
    """The user's labels as text, or the arms' numbers."""
    if isinstance(labels, str) or not isinstance(labels, Iterable | None):
        raise TypeError(f"labels must be a list of {n} names, not {labels!r}")
    names = tuple(map(str, range(n) if labels is None else labels))
    if len(names) != n:
        raise ValueError(f"labels must name each of the {n} arms, but has {len(names)} entries")
    return names
