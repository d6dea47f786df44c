"""One EM step for a mixture of MNLs in which each user belongs to one group."""

from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

_einsum = partial(jnp.einsum, precision="highest")


class Mixture(NamedTuple):
    """The outside option, if there is one, has weight 1 in every group."""

    shares: Float[Array, "group"]
    weights: Float[Array, "group arm"]


class Evidence(Protocol):
    """The sums over users' choices that EM needs, however those choices are stored."""

    def mass(self, weights: Float[Array, "group arm"]) -> Any:
        """The total weight of each set shown, with the outside option's."""

    def log_joint(self, mixture: Mixture, mass: Any) -> Float[Array, "group user"]:
        """The log-probability that a user is in a group and makes their choices."""

    def credit(self, member: Float[Array, "group user"], mass: Any) -> tuple[Array, Array, Array]:
        """Each group's share of the users, and for each arm its wins and its sum of 1 / `mass`."""


class Choices(NamedTuple):
    """Each user met the set `shown` in so many `rounds`, and chose each arm `wins` times in all."""

    shown: Float[Array, "user record arm"]
    rounds: Float[Array, "user record"]
    wins: Float[Array, "user arm"]

    def mass(self, weights: Array) -> Array:
        return 1 + _einsum("ura,ga->gur", self.shown, weights)

    def log_joint(self, mixture: Mixture, mass: Array) -> Array:
        won = _einsum("ua,ga->gu", self.wins, jnp.log(mixture.weights))
        return won + (jnp.log(mixture.shares)[:, None] - (self.rounds * jnp.log(mass)).sum(-1))

    def credit(self, member: Array, mass: Array) -> tuple[Array, Array, Array]:
        exposure = _einsum("gur,ura->ga", member[..., None] * self.rounds / mass, self.shown)
        return member.mean(1), _einsum("gu,ua->ga", member, self.wins), exposure


def em_step(mixture: Mixture, choices: Evidence, hard: bool = False) -> Mixture:
    """Assign users to groups by their likelihoods, then set each weight to
    ``(1 + wins) / (1 + sum over the rounds that showed it of 1 / (1 + the set's weight))``.

    Unless assignments are `hard`, log-likelihood + sum(ln weights - weights) never falls.
    """
    mass = choices.mass(mixture.weights)
    member = jax.nn.softmax(choices.log_joint(mixture, mass), axis=0)
    if hard:
        member = jax.nn.one_hot(member.argmax(0), len(member), axis=0, dtype=member.dtype)
    shares, wins, exposure = choices.credit(member, mass)
    return Mixture(shares, (1 + wins) / (1 + exposure))
