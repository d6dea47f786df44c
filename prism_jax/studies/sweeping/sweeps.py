"""Many simulations as one Dataset, stored as they finish."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import xarray as xr
from numpy.typing import ArrayLike
from tqdm import tqdm

from prism_jax.core import Environment, Recorder, checks
from prism_jax.engine import arguments, dataset, methods, platforms, workers
from prism_jax.engine.inspection import CALLS_PYTHON
from prism_jax.engine.simulation import checked_task
from prism_jax.engine.task import RunFault, Task, Tick
from prism_jax.studies.sweeping import bundles, cluster, ledger
from prism_jax.studies.sweeping.cells import Cell, Survey
from prism_jax.studies.sweeping.grid import Point, axes, shared_checkpoints
from prism_jax.studies.sweeping.outline import outline
from prism_jax.studies.sweeping.results import Results, layout_of
from prism_jax.studies.sweeping.storage import Folder

_FILE_BYTES = 12_000  # What a piece's NetCDF headers take.


class Study:
    """A sweep that has been checked but not run. It prints its size; see `sweep` for the rest."""

    def __init__(
        self,
        env: Any,
        grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        learner: Any,
        *,
        horizon: ArrayLike | None = None,
        runs: int,
        seed: int = 0,
        checkpoints: ArrayLike = 200,
        record: str | Sequence[str] | Mapping[str, Recorder | str] = (),
        method: str = "auto",
    ) -> None:
        dims, shared = axes(env, grid, learner, horizon)
        runs = arguments.run_count(runs)
        horizons = [axis.coords["horizon"] for axis in dims.values() if "horizon" in axis.coords]
        if horizons:
            stops = shared_checkpoints(checkpoints, int(horizons[0].max()))

        def task_at(env: Environment, point: Point) -> Task:
            own = stops[stops <= point["horizon"]] if horizons else checkpoints
            return checked_task(
                env, point["learner"], "", point["horizon"], seed, own, record, method
            )

        survey = Survey(dims, shared, task_at)
        self.impossible = [
            f"{survey.describe(place)}: {reason}".removeprefix(": ")
            for place, reason in survey.impossible.items()
        ]
        if not survey.cells:
            raise ValueError(f"no cell is possible; {self.impossible[0]}")
        self._cells = list(dict.fromkeys(survey.cells.values()))
        self._outline = outline(dims, survey, runs)
        if self.impossible:
            self._outline.attrs["impossible"] = "\n".join(self.impossible)
        lanes = runs * self._outline.sizes.get("instance", 1)
        self.cells = self._outline.key.size
        self.rounds = lanes * sum(cell.task.horizon for cell in self._cells)
        self.memory = lanes * self.cells * dataset.run_bytes(layout_of(self._outline))
        self.disk = sum(lanes * dataset.run_bytes(x.layout) + _FILE_BYTES for x in self._cells)

    def __repr__(self) -> str:
        sizes = self._outline.sizes
        shape = " x ".join(f"{sizes[dim]:,} {dim}" for dim in self._outline.key.dims)
        each = " x ".join(
            f"{sizes[dim]:,} {dim}{'s' * (sizes[dim] > 1)}"
            for dim in ("instance", "run")
            if dim in sizes
        )
        free = tqdm.format_sizeof(psutil.virtual_memory().available, "B")
        lines = [
            f"cells   {self.cells:,}{f' ({shape})' * bool(shape)}, {each} each",
            f"rounds  {self.rounds:.3g}",
            f"memory  {tqdm.format_sizeof(self.memory, 'B')}, of {free} free",
            f"disk    {tqdm.format_sizeof(self.disk, 'B')}",
        ]
        return "\n".join(
            lines + [f"empty   {len(self.impossible):,} impossible"] * bool(self.impossible)
        )

    def left_empty(self) -> str:
        """The first few `impossible` cells, with their reasons."""
        count, listed = len(self.impossible), "\n  ".join(self.impossible[:5])
        more = f"\n  and {count - 5:,} more" * (count > 5)
        return f"{count:,} of {self.cells:,} cells are impossible and stay empty:\n  {listed}{more}"

    def run(
        self,
        out: str | os.PathLike[str] | None = None,
        *,
        client: Any = None,
        shard: tuple[int, int] | None = None,
        progress: bool | None = None,
    ) -> xr.Dataset:
        """Compute whatever `out` does not hold yet."""
        arguments.check_progress(progress)
        if shard is not None and out is None:
            raise ValueError("shard needs out, the folder in which the shards come together")
        shard = (0, 1) if shard is None else checked_shard(shard)
        remote = None if client is None else cluster.settings(client)
        results, folder = Results(self._outline), None
        if self.impossible:
            warnings.warn(self.left_empty(), stacklevel=3)
        if out is not None:
            if any(cell.fingerprint.endswith(CALLS_PYTHON) for cell in self._cells):
                raise ValueError(
                    "out cannot be used with a callback in a learner, environment or recorder, "
                    "since a change to its Python code could not be noticed"
                )
            folder = Folder(Path(out).expanduser(), writable=True)
            folder.save_outline(self._outline.assign_attrs(shards=shard[1]))
            folder.fill(results)

        owed = Counter({cell.key: len(results.missing(cell.key, shard)) for cell in self._cells})
        book = ledger.Ledger(results, folder, owed.copy())
        tiles = partial(
            bundles.tiles,
            missing=partial(results.missing, shard=shard),
            runs=results.runs,
            instances=self._outline.sizes.get("instance"),
            shards=shard[1],
        )
        rounds = sum(owed[cell.key] * cell.task.horizon for cell in self._cells)
        try:
            with workers.progress_bar(rounds, progress) as bar:
                if remote:
                    cluster.run_all(
                        client, tiles(self._cells, settings=remote, devices=1), book, bar
                    )
                else:
                    _run_here(self._cells, tiles, book, bar)
        finally:
            book.flush()
        return results.dataset()


def sweep(
    env: Any,
    grid: Mapping[str, Any] | Sequence[Mapping[str, Any]],
    learner: Any,
    *,
    out: str | os.PathLike[str] | None = None,
    client: Any = None,
    shard: tuple[int, int] | None = None,
    progress: bool | None = None,
    **settings: Any,
) -> xr.Dataset:
    """`simulate` every cell of a grid. Each cell's runs are those that `simulate` would give.

    Args:
        env: An environment, a function that makes one, or a dict of either.
        grid: A dict from names to values, each a dimension; or a list of cells, each a dict from
            names to one value. A name goes to every function and learner that has that parameter.
        learner: A learner, a function that makes one, or a list or dict of either.
        out: A folder to store finished runs in. The same call carries on from what is there.
        client: A Dask ``Client`` whose workers play the runs.
        shard: ``(i, N)`` computes part i of N disjoint parts into `out`, counting from 0.
        settings: `horizon` (one, or a list), `runs`, and optionally `seed`, `checkpoints`, `record`
            and `method`, as for `simulate`.

    Returns:
        `simulate`'s Dataset with a dimension for each swept name, and ``completed[..., run]``.
    """
    study = Study(env, grid, learner, **settings)
    return study.run(out, client=client, shard=shard, progress=progress)


def _run_here(
    cells: list[Cell], tiles: Callable[..., Iterator[bundles.Work]], book: ledger.Ledger, bar: tqdm
) -> None:
    def play(work: bundles.Work, tick: Tick, device: Any) -> None:
        progress = book.resume(work)
        tick(progress.played if progress else 0)
        while progress is None or not progress.finished:
            try:
                progress = work.bundle.plan.play(
                    work.lanes, progress, tick, ledger.SLICE_SECONDS, device
                )
            except RunFault as fault:
                raise work.explain(fault) from None
            book.accept(work, progress, device.device_kind)

    for method in dict.fromkeys(cell.task.method for cell in cells):
        own, devices = [x for x in cells if x.task.method == method], methods.devices(method)
        works = tiles(own, settings=platforms.settings_for(devices[0]), devices=len(devices))
        seats = workers.seats(devices, max(cell.bytes for cell in own))
        workers.run_all((partial(play, work) for work in works), seats, bar)


def checked_shard(shard: Any) -> tuple[int, int]:
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise TypeError(f"shard must be a pair (i, N), not {shard!r}")
    count = checks.integer("the number of shards", shard[1], 1, 1_000_000)
    return checks.integer("the shard's number (counted from 0)", shard[0], 0, count - 1), count
