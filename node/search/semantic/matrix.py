"""The rows of bytes that vectors are kept in, which a large hive keeps out of the node's private memory.

A search reads only a few hundred rows. So a large matrix lies in a file, of which the system keeps as much in
memory as it can spare. The file has no name and ends with the process, however that ends, so there is never
anything to recover or to clean up. It is filled again from the store at each start.
"""

import errno
import logging
import mmap
import os
import tempfile
import weakref
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

MOST_PRIVATE_BYTES = 16 << 20

log = logging.getLogger(__name__)


class Matrix:
    def __init__(self, width: int, folder: Path | None) -> None:
        """Without a folder for the file, every row stays in memory."""
        # It may have spare rows at its end. Only `write` may change it.
        self.rows: NDArray[np.int8] = np.zeros((0, width), np.int8)
        self._size = 0
        self._folder = folder
        self._file: IO[bytes] | None = None

    def write(self, first: int, rows: NDArray[np.int8]) -> None:
        """Set some consecutive rows, which may follow the last one."""
        end = first + len(rows)
        if self._folder and max(end, self._size) * rows.shape[1] > MOST_PRIVATE_BYTES:
            self._try_file(first, rows)
        if self._file is None:
            if end > len(self.rows):
                self.rows = np.pad(self.rows, ((0, end + end // 4 - len(self.rows)), (0, 0)))
            self.rows[first:end] = rows
        self._size = max(end, self._size)

    def _try_file(self, first: int, rows: NDArray[np.int8]) -> None:
        try:
            self._write_to_file(first, rows)
        except OSError as error:
            log.warning("the vectors stay in memory, because their file cannot be written: %s", error)
            if self._file:
                self._file.close()
            self.rows, self._folder, self._file = self.rows[: self._size].copy(), None, None

    def _write_to_file(self, first: int, rows: NDArray[np.int8]) -> None:
        """The map is only for reading, because a write through it to a full disk would end the process."""
        end, width, is_new = first + len(rows), rows.shape[1], self._file is None
        if self._file is None:
            self._file = tempfile.TemporaryFile(dir=self._folder, buffering=0)  # noqa: SIM115
            weakref.finalize(self, self._file.close)
            _write_at(self._file, 0, self.rows[: self._size])
        _write_at(self._file, first * width, rows)
        if is_new or end > len(self.rows):
            self._file.truncate(2 * max(end, self._size) * width)
            mapped = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
            self.rows = np.frombuffer(mapped, np.int8).reshape(-1, width)


def _write_at(file: IO[bytes], offset: int, rows: NDArray[np.int8]) -> None:
    if os.pwrite(file.fileno(), rows.tobytes(), offset) < rows.size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
