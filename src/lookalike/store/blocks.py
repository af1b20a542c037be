"""Memory-mapped files whose blocks are tested against checksums before they are used."""

import mmap
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from lookalike import system
from lookalike.arrays import Array, Ids

BLOCK = 4096  # a page, so that a test reads no more from the disk than the search would
RUN = 64  # the most blocks in one read
SUM = np.dtype("<u4")


class BlockFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with open(path, "rb") as file:
            self.data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.count = -(-len(self.data) // BLOCK)
        self.sums = np.zeros(self.count, SUM)  # what each block's should be
        self.distrust()

    def distrust(self) -> None:
        """Have each block tested again when it is next used."""
        self._untested = np.ones(self.count, bool)

    def trust_as_it_is(self) -> None:
        self.sums = self._sums(np.arange(self.count))
        self._untested[:] = False

    def is_sound(self, starts: Ids, stops: Ids) -> bool:
        """Whether these ranges of bytes are as they were written."""
        untested = self._untested
        firsts, ends = starts // BLOCK, -(-stops // BLOCK)
        lengths = np.where(stops > starts, ends - firsts, 0)
        blocks = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        if len(blocks := blocks[untested[blocks]]):
            blocks.sort()
            blocks = blocks[np.diff(blocks, prepend=-1) > 0]
            try:
                if not np.array_equal(self._sums(blocks), self.sums[blocks]):
                    return False
            except OSError:  # a bad sector, or a file system's own checksum
                return False
            untested[blocks] = False
        return True

    def is_all_sound(self) -> bool:
        return not self._untested.any() or self.is_sound(np.array([0]), np.array([len(self.data)]))

    def _sums(self, blocks: Ids) -> Array:
        """Of ascending blocks. Neighbours are read together."""
        firsts = np.flatnonzero((np.diff(blocks, prepend=-2) > 1) | (blocks % RUN == 0))
        offsets, sizes = blocks[firsts] * BLOCK, np.diff(firsts, append=len(blocks)) * BLOCK
        sums = []
        with self._reader() as read:
            for size, offset in zip(sizes.tolist(), offsets.tolist(), strict=True):
                data = memoryview(read(size, offset))
                sums += [zlib.crc32(data[at : at + BLOCK]) for at in range(0, size, BLOCK)]
        return np.array(sums, SUM)

    @contextmanager
    def _reader(self) -> Iterator[Callable[[int, int], bytes]]:
        """Where the disk can't be read, a file raises an error, but a map kills the process."""
        try:
            descriptor = os.open(self._path, os.O_RDONLY)
        except FileNotFoundError:  # a merge has swept it away, and only the map is left
            yield lambda size, offset: self.data[offset : offset + size]
            return
        try:
            yield partial(system.read_at, descriptor)
        finally:
            os.close(descriptor)
