"""Compile a whole loop as one CPU kernel.

XLA's CPU runtime dispatches each fused formula separately, which costs more than a round's
arithmetic. It compiles a call marked `xla_cpu_small_call` to a single native function instead.
Sums along an axis, sorts, scatters, linear algebra and callbacks may need the runtime, so a loop
that has them is compiled in the usual way.
"""

from collections.abc import Callable
from typing import Any

import jax
from jax import lax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from prism_jax.core.lanes import materialize
from prism_jax.engine.jaxprs import primitives

# The mark is internal to XLA, so later versions go without; since 0.12 it finds most loops itself.
TESTED = jax.__version_info__ < (0, 13)
SELF_CONTAINED = frozenset(
    """
    abs add and argmax argmin bitcast_convert_type broadcast_in_dim ceil clamp concatenate cond
    convert_element_type copy cos cumsum custom_jvp_call device_put div dynamic_slice
    dynamic_update_slice eq erf erf_inv erfc exp exp2 expm1 floor gather ge gt integer_pow iota
    is_finite jit le lgamma log log1p logistic lt max min mul ne neg not optimization_barrier or
    pad platform_index polynomial population_count pow random_bits random_wrap reduce_and reduce_or
    rem reshape rev round rsqrt scan select_n shift_left shift_right_arithmetic shift_right_logical
    sign sin slice split sqrt square squeeze stack stop_gradient sub tanh transpose unstack while
    xla_metadata_value xor
    """.split()
)


def call(function: Callable[..., Any], *args: Any) -> Any:
    """``function(*args)``, as a single kernel if its operations allow."""
    traced, shapes = jax.make_jaxpr(function, return_shape=True)(*args)

    def plain(captured: list[Any], leaves: list[Any]) -> Any:
        consts = [own if x is None else x for x, own in zip(captured, traced.consts)]
        results = jaxpr_as_fun(ClosedJaxpr(traced.jaxpr, consts))(*leaves)
        return jax.tree.unflatten(jax.tree.structure(shapes), results)

    def kernel(*inputs: list[Any]) -> Any:
        return plain(*inputs), [materialize(x).ravel()[:1] for x in jax.tree.leaves(inputs)]

    # XLA would copy a constant array into the kernel and leave its parameter unused.
    captured = [x if isinstance(x, jax.core.Tracer) else None for x in traced.consts]
    inputs = captured, jax.tree.leaves(args)
    if not (TESTED and SELF_CONTAINED.issuperset(primitives(traced))):
        return plain(*inputs)
    # XLA aborts if a parameter goes unused. So the kernel returns an entry of each, and each is
    # materialized, or XLA would inline the constant ones.
    called = jax.jit(kernel)(*jax.tree.map(materialize, inputs))
    marked = set_xla_metadata(called, xla_cpu_small_call="true", inlineable="false")
    return lax.optimization_barrier(marked)[0]
