"""Play tiles on a Dask cluster. Workers get plain data and return plain data: only this process
touches the disk, and Dask plays a lost worker's tiles again.
"""

import itertools
import time
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from prism_jax.engine import methods, platforms
from prism_jax.engine.task import Lanes, Progress, RunFault
from prism_jax.studies.sweeping import ledger
from prism_jax.studies.sweeping.bundles import Bundle, Work

_TASK_ROUNDS, _TASK_TILES = 2**28, 64  # Tiles go out together until they dwarf Dask's overhead.
_BACKLOG = 16  # Tasks beyond those running; an adaptive cluster grows when it sees them.
_turns = itertools.count()
Batch = list[tuple[Work, Progress | None]]


def settings(client: Any) -> platforms.Settings:
    """The settings for the workers' kind of device. This waits for a first worker."""
    if not hasattr(client, "nthreads"):
        raise TypeError(f"client must be a dask.distributed.Client, not {client!r:.80}")
    return client.submit(_own_settings, pure=False).result()


def run_all(client: Any, tiles: Iterator[Work], book: ledger.Ledger, bar: tqdm) -> None:
    """Finish `tiles`, handing their progress to `book`."""
    from distributed import as_completed

    batches, arrivals = _batches(client, tiles, book, bar), as_completed()
    running: dict[Any, tuple[Any, Batch]] = {}

    def submit(bundle: Any, batch: Batch) -> None:
        jobs = [(work.lanes, progress) for work, progress in batch]
        future = client.submit(_play, bundle, _Opaque(jobs), ledger.SLICE_SECONDS, pure=False)
        running[future] = bundle, batch
        arrivals.add(future)

    try:
        while True:
            room = 2 * _threads(client) + _BACKLOG - len(running)
            for bundle, batch in itertools.islice(batches, max(room, 0)):
                submit(bundle, batch)
            if not running:
                return
            for future in arrivals.next_batch():
                (bundle, batch), (device, reached) = running.pop(future), future.result()
                for i, (progress, (work, before)) in enumerate(zip(reached, batch)):
                    if isinstance(progress, RunFault):
                        raise work.explain(progress)
                    bar.update(progress.played - (before.played if before else 0))
                    book.accept(work, progress, device)
                    batch[i] = work, progress
                for work, progress in batch:  # Any left were slow, so they go out one by one.
                    if progress is None or not progress.finished:
                        submit(bundle, [(work, progress)])
    finally:
        client.cancel(list(running))


def _batches(
    client: Any, tiles: Iterator[Work], book: ledger.Ledger, bar: tqdm
) -> Iterator[tuple[Any, Batch]]:
    for bundle, works in itertools.groupby(tiles, lambda work: work.bundle):
        remote = client.submit(_same, bundle, pure=False)  # Unlike scattered data, never lost.
        share = bundle.count // max(2 * _threads(client), 1)  # So that every thread gets some.
        runs = min(_TASK_ROUNDS // bundle.task.horizon, share)
        size = min(max(runs // bundle.plan.width, 1), _TASK_TILES)
        while batch := [(work, book.resume(work)) for work in itertools.islice(works, size)]:
            bar.update(sum(progress.played for _, progress in batch if progress))
            yield remote, batch


def _threads(client: Any) -> int:
    return sum(client.nthreads().values())


class _Opaque:
    """Keeps Dask from searching through, and rebuilding, the tuples inside."""

    def __init__(self, jobs: list[tuple[Lanes, Progress | None]]) -> None:
        self.jobs = jobs


def _same(bundle: Bundle) -> Bundle:
    return bundle


def _own_settings() -> platforms.Settings:
    return platforms.settings_for(platforms.current_device())


def _play(bundle: Bundle, batch: _Opaque, seconds: float) -> tuple[str, list[Any]]:
    """Play as many of the tiles as `seconds` allow, the last of them perhaps in part."""
    devices, deadline, reached = methods.devices(bundle.task.method), time.monotonic() + seconds, []
    device = devices[next(_turns) % len(devices)]
    for lanes, progress in batch.jobs:
        if progress:  # Arrays may arrive read-only.
            progress = progress._replace(arrays={k: x.copy() for k, x in progress.arrays.items()})
        left = deadline - time.monotonic()
        try:
            reached.append(bundle.plan.play(lanes, progress, lambda _: None, left, device))
        except RunFault as fault:
            return device.device_kind, [*reached, fault]
        if time.monotonic() >= deadline:
            break
    return device.device_kind, reached
