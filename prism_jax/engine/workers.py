"""Run jobs on threads, with a progress bar, and stop them all on an error or Ctrl-C."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, ThreadPoolExecutor, wait
from typing import Any

import psutil
from tqdm import tqdm

from prism_jax.engine import platforms
from prism_jax.engine.task import Tick

Job = Callable[[Tick, Any], None]
"""Work for the device that it is given."""


def thread_count(bytes_each: int) -> int:
    """One thread for each core that this process may use, as far as memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(min(cores or 1, psutil.virtual_memory().available // (2 * bytes_each)), 1)


def seats(devices: list[Any], bytes_each: int) -> list[Any]:
    """The device of each thread: one thread for each accelerator, or for each core."""
    threads = thread_count(bytes_each) if platforms.settings_for(devices[0]).threaded else 1
    return [devices[i % len(devices)] for i in range(max(threads, len(devices)))]


def shows_progress(progress: bool | None) -> bool:
    """By default, on terminals and in notebooks."""
    if progress is not None:
        return progress
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def progress_bar(rounds: int, progress: bool | None) -> tqdm:
    is_hidden = not shows_progress(progress)
    return tqdm(total=rounds, unit=" rounds", unit_scale=True, leave=False, disable=is_hidden)


def run_all(jobs: Iterator[Job], seats: list[Any], bar: tqdm) -> None:
    """Finish `jobs` on a thread for each of `seats`. JAX releases the GIL while it computes."""
    counting, taking, stopping = threading.Lock(), threading.Lock(), threading.Event()
    played = bar.n  # Runs of another method may have moved it already.

    def tick(more: int) -> None:
        nonlocal played
        if stopping.is_set():
            raise CancelledError
        with counting:
            played += more

    def work(device: Any) -> None:
        while not stopping.is_set():
            with taking:
                job = next(jobs, None)
            if job is None:
                return
            job(tick, device)

    pool = ThreadPoolExecutor(len(seats), thread_name_prefix="prism_jax")
    try:
        running = {pool.submit(work, device) for device in seats}
        while running:
            finished, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
            for worker in finished:
                worker.result()
            bar.update(played - bar.n)
    finally:
        stopping.set()
        pool.shutdown(wait=False)
