"""A checksum of a whole Parquet file, kept in that file's own footer.

Parquet's own checksums cover the pages but not the metadata, and are tested only by decoding.
"""

import io
from typing import BinaryIO
from zlib import crc32

_MARK = b"crc32\t"  # JSON, which fills the rest of the metadata, has no bare tab
_ZEROS = b"00000000"  # in place of the checksum while it is computed
BLANK = _MARK + _ZEROS
_CHUNK = 2**16


class ChecksumWriter:
    """Wraps a file, and replaces BLANK in the Parquet footer with the file's checksum."""

    closed = False

    def __init__(self, sink: BinaryIO) -> None:
        self._sink, self._crc = sink, 0
        self._end: bytearray | None = None

    def write(self, data: bytes) -> None:
        self._crc = crc32(data, self._crc)
        if self._end is None:
            self._sink.write(data)
        else:
            self._end += data

    def expect_footer(self) -> None:
        self._end = bytearray()

    def finish(self) -> None:
        assert self._end is not None
        before, _, after = bytes(self._end).rpartition(BLANK)
        self._sink.write(b"%b%b%08x%b" % (before, _MARK, self._crc, after))


def verify(file: BinaryIO) -> bool:
    """Return whether the file has a checksum, and raise ValueError if that is wrong."""
    if len(small := file.read(_CHUNK)) < _CHUNK:
        file = io.BytesIO(small)  # which saves system calls
    size = file.seek(-8, io.SEEK_END)
    body = size - int.from_bytes(file.read(4), "little")  # Parquet ends with its footer's length
    file.seek(body)
    before, mark, after = file.read().rpartition(_MARK)
    if not mark:
        return False
    crc = file.seek(0)
    for start in range(0, body, _CHUNK):
        crc = crc32(file.read(min(_CHUNK, body - start)), crc)
    stated, after = after[: len(_ZEROS)], after[len(_ZEROS) :]
    if stated != b"%08x" % crc32(before + BLANK + after, crc):
        raise ValueError("wrong checksum")
    return True
