"""Take in each tile's progress, and store it in pieces that are neither tiny nor long overdue."""

import threading
import time
from collections import Counter, defaultdict

import numpy as np

from prism_jax.engine.dataset import joined
from prism_jax.engine.task import Progress
from prism_jax.studies.sweeping.bundles import Work
from prism_jax.studies.sweeping.results import Piece, Results
from prism_jax.studies.sweeping.storage import Folder

SLICE_SECONDS = 20.0  # A tile reports its state this often.
_WAIT_SECONDS, _WAIT_BYTES = 5.0, 2**25  # Finished runs wait for the rest of their cell so long.


class Ledger:
    """Any thread may call it. `owed` counts each cell's runs that are still to come."""

    def __init__(self, results: Results, folder: Folder | None, owed: Counter[str]) -> None:
        self._results, self._folder, self._owed = results, folder, owed
        self._waiting: dict[str, list[Piece]] = defaultdict(list)
        self._bytes, self._flushed = 0, time.monotonic()
        self._lock = threading.Lock()

    def resume(self, work: Work) -> Progress | None:
        return self._folder.state(work.key) if self._folder else None

    def accept(self, work: Work, progress: Progress, device: str) -> None:
        if not progress.finished:
            if self._folder:
                self._folder.save_state(work.key, progress, self._results.layout)
                self.flush()
            return
        for cell, lanes in work.parts.items():
            arrays = {name: array[lanes] for name, array in progress.arrays.items()}
            where = work.lanes.instance[lanes], work.lanes.run[lanes], work.bundle.task.stops
            self._add(cell.key, Piece(*where, arrays, device))
        if self._folder and self._folder.has_state(work.key):
            self.flush()
            self._folder.drop_state(work.key)

    def _add(self, key: str, piece: Piece) -> None:
        self._results.put(key, piece)
        if self._folder is None:
            return
        with self._lock:
            self._waiting[key].append(piece)
            self._bytes += sum(array.nbytes for array in piece.arrays.values())
            self._owed[key] -= len(piece.run)
            is_whole = not self._owed[key]
        if self._bytes > _WAIT_BYTES or time.monotonic() - self._flushed > _WAIT_SECONDS:
            self.flush()
        elif is_whole:
            self._save(key)

    def flush(self) -> None:
        """Store every finished run."""
        with self._lock:
            keys, self._flushed = list(self._waiting), time.monotonic()
        for key in keys:
            self._save(key)

    def _save(self, key: str) -> None:
        with self._lock:
            pieces = sorted(self._waiting.pop(key, ()), key=lambda x: (x.instance[0], x.run[0]))
            self._bytes -= sum(x.nbytes for piece in pieces for x in piece.arrays.values())
        if pieces and self._folder:
            instance, run, (t, *_), parts, devices = zip(*pieces)
            arrays = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
            device = joined(sorted(devices))
            piece = Piece(np.concatenate(instance), np.concatenate(run), t, arrays, device)
            self._folder.save_piece(key, piece, self._results.layout)
