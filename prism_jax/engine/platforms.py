"""Everything that the engine does differently on a CPU and on an accelerator."""

from typing import Any, NamedTuple

import jax
import numpy as np


class Settings(NamedTuple):
    """How runs and rounds are grouped. None of it changes what is computed.

    A tile of `min_runs` to `max_runs` runs advances together, in about `tile_bytes` at most.
    The loop scans `stride` rounds between looks at its stopping point, `unroll` at a time.
    """

    min_runs: int
    max_runs: int
    tile_bytes: int
    stride: int
    unroll: int
    one_kernel: bool
    threaded: bool
    compiler_options: tuple[tuple[str, str | int | bool], ...]

    def width_for(self, count: int) -> int:
        """Each width compiles, so there are only four in each doubling."""
        step = max(2 ** (count - 1).bit_length() // 8, self.min_runs)
        return min(count + -count % step, self.max_runs)

    def for_runs_of(self, size: int) -> "Settings":
        """These settings for runs that need `size` bytes each."""
        fits = 2 ** max(self.tile_bytes // size, 1).bit_length() // 2
        settings = self._replace(max_runs=min(self.max_runs, fits))
        # A heavy round dwarfs the wait for the device, and is too costly to overshoot by.
        return settings._replace(stride=1, unroll=1) if size > 2**17 else settings


# 64 runs fill the SIMD lanes and stay in cache; LLVM does not vectorize narrower tiles well.
CPU = Settings(
    min_runs=64,
    max_runs=64,
    tile_bytes=2**29,
    stride=1,
    unroll=1,
    one_kernel=True,
    threaded=True,
    compiler_options=(("xla_cpu_prefer_vector_width", 512),),
)

# Kernel launches dominate, and each look at the stopping point waits for the device.
ACCELERATOR = Settings(
    min_runs=1024,
    max_runs=2**17,
    tile_bytes=2**32,
    stride=16,
    unroll=4,
    one_kernel=False,
    threaded=False,
    compiler_options=(),
)


def current_device() -> Any:
    """Where JAX would put a new array, which respects ``jax.default_device``."""
    with jax.ensure_compile_time_eval():
        (device,) = jax.device_put(np.int32(0)).devices()
    return device


def devices() -> list[Any]:
    """Every device of the default kind, or just the one that ``jax.default_device`` names."""
    current = current_device()
    is_pinned = isinstance(jax.config.jax_default_device, jax.Device)  # type: ignore[attr-defined]
    return [current] if is_pinned else jax.local_devices(backend=current.platform)


def settings_for(device: Any) -> Settings:
    return CPU if device.platform == "cpu" else ACCELERATOR
