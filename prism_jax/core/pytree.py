"""Frozen dataclasses that JAX can trace: numbers are leaves, sizes and options are static."""

import dataclasses
import inspect
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import Any, ClassVar, Self, dataclass_transform

import jax


def static(default: Any = dataclasses.MISSING) -> Any:
    """Mark a field as fixed while compiling: a size, a string or a function."""
    return dataclasses.field(default=default, metadata={"static": True})


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(static,))
class Pytree:
    """Every subclass becomes a frozen dataclass and a pytree.

    JAX rebuilds one without calling ``__init__``, so ``__post_init__`` can check values.
    """

    __dataclass_fields__: ClassVar[dict[str, dataclasses.Field[Any]]]

    def __init_subclass__(cls) -> None:
        inherited = (
            {f.name for f in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
        )
        annotations = inspect.get_annotations(cls)
        for name in inherited & vars(cls).keys() - annotations.keys():
            # A dataclass would silently keep the inherited default.
            raise TypeError(f"{cls.__name__} must annotate {name} to change its default")
        # An option of the class, such as `accepts`, stays one even if a subclass annotates it.
        options = getattr(cls, "__dataclass_fields__", {}).keys() - inherited
        cls.__annotations__ = annotations | dict.fromkeys(options & annotations.keys(), ClassVar)
        dataclasses.dataclass(cls, frozen=True, eq=False, repr=False)

        @cache  # Not at once: a class sent to a cluster's worker gets its fields afterwards.
        def names() -> tuple[list[str], list[str]]:
            fixed = [f.name for f in dataclasses.fields(cls) if f.metadata.get("static")]
            return fixed, [f.name for f in dataclasses.fields(cls) if f.name not in fixed]

        def flatten(node: Pytree) -> tuple[list[Any], tuple[Any, ...]]:
            fixed, traced = names()
            return [vars(node)[name] for name in traced], tuple(vars(node)[name] for name in fixed)

        def unflatten(options: tuple[Any, ...], leaves: Iterable[Any]) -> Pytree:
            node = object.__new__(cls)
            vars(node).update(zip(chain(*names()), [*options, *leaves]))
            return node

        jax.tree_util.register_pytree_node(cls, flatten, unflatten)

    def _replace(self, **changes: Any) -> Self:
        """A copy with some fields changed; those derived from them are the caller's to update."""
        return dataclasses.replace(self, **changes)

    def __repr__(self) -> str:
        fields = (f"{f.name}={getattr(self, f.name)!r}" for f in dataclasses.fields(self))
        return f"{type(self).__name__}({', '.join(fields)})"
