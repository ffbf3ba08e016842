"""Clang's offload bundles, plain and compressed. A program has one for each translation unit."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import IO, Any

import zstandard

from gdbproof.support.files import GIB, MIB, human_size

PLAIN = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED = b"CCOB"
CONTENT_LIMIT = 512 * MIB
"""For all that is held in memory: one code object, or one compressed bundle once it is unpacked."""
PROGRAM_LIMIT = 8 * GIB

_ENTRY_LIMIT = 4096
_ID_LIMIT = 1024
# By version: what follows the method, with the packed size and the hash skipped. It leaves the unpacked size.
_SIZE_FIELDS = {1: "<I8x", 2: "<4xI8x", 3: "<8xQ8x"}
# zstd cannot be told to stop at a size, and may unpack this much to 32 MiB.
_PACKED_STEP = 1024

Entry = tuple[str, bytes]


class Damaged(Exception):
    """The file breaks its format's rules, or a limit."""


def bundle_entries(stream: IO[bytes], start: int, end: int) -> Iterator[tuple[int, Entry]]:
    """The id and content of each entry in the bundles between two offsets, with its bundle's number."""
    number = unpacked = 0
    stream.seek(start)
    while (position := _skip_padding(stream, end)) < end:
        number += 1
        if stream.read(len(COMPRESSED)) == COMPRESSED:
            plain, size = _decompress(stream)
            if (unpacked := unpacked + size) > PROGRAM_LIMIT:
                raise Damaged(f"its bundles unpack to more than the limit of {human_size(PROGRAM_LIMIT)}")
            entries = _entries(plain, 0, size)
        else:
            entries = _entries(stream, position, end)
        yield from ((number, entry) for entry in entries)


def read_content(stream: IO[bytes], offset: int, size: int) -> bytes:
    check_size("a code object", size)
    stream.seek(offset)
    return stream.read(size)


def check_size(what: str, size: int) -> None:
    if size > CONTENT_LIMIT:
        raise Damaged(f"{what} of {human_size(size)} is past the limit of {human_size(CONTENT_LIMIT)}")


def _skip_padding(stream: IO[bytes], end: int) -> int:
    while (position := stream.tell()) < end:
        if not (block := stream.read(min(4096, end - position))):
            raise Damaged("it is cut short")
        if rest := block.lstrip(b"\0"):
            return stream.seek(-len(rest), io.SEEK_CUR)
    return end


def _unpack(stream: IO[bytes], layout: str) -> tuple[Any, ...]:
    fields = stream.read(struct.calcsize(layout))
    if len(fields) < struct.calcsize(layout):
        raise Damaged("a bundle's header is cut short")
    return struct.unpack(layout, fields)


def _entries(stream: IO[bytes], start: int, end: int) -> Iterator[Entry]:
    """The entries of one plain bundle. Leaves the stream at the bundle's end."""
    stream.seek(start)
    magic, count = _unpack(stream, f"<{len(PLAIN)}sQ")
    if magic != PLAIN or count > _ENTRY_LIMIT:
        raise Damaged(f"there is no valid offload bundle at offset {start}")
    table = []
    for _ in range(count):
        offset, size, id_size = _unpack(stream, "<QQQ")
        if id_size > _ID_LIMIT or start + offset + size > end:
            raise Damaged("a bundle is cut short, or its table is wrong")
        table.append((start + offset, size, stream.read(id_size).decode(errors="replace")))
    for offset, size, entry_id in sorted(table):
        if size and offset < stream.tell():
            raise Damaged("a bundle's entries overlap")
        if offset >= stream.tell():
            yield entry_id, read_content(stream, offset, size)


def _decompress(stream: IO[bytes]) -> tuple[IO[bytes], int]:
    """The plain bundle and its size. Leaves the stream at the end, which version 1 does not state."""
    version, method = _unpack(stream, "<HH")
    if version not in _SIZE_FIELDS or method not in (0, 1):
        raise Damaged(f"a compressed bundle has version {version} and method {method}, which are not known")
    (size,) = _unpack(stream, _SIZE_FIELDS[version])
    check_size("an unpacked bundle", size)
    decompressor = zstandard.ZstdDecompressor().decompressobj() if method else zlib.decompressobj()
    plain = io.BytesIO()
    while not decompressor.eof and plain.tell() <= size and (packed := stream.read(_PACKED_STEP)):
        plain.write(decompressor.decompress(packed))
    if not decompressor.eof or plain.tell() != size:
        raise Damaged("a compressed bundle does not unpack to the size that it states")
    stream.seek(-len(decompressor.unused_data), io.SEEK_CUR)
    return plain, size
