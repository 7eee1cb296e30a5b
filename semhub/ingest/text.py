"""Text files of any encoding, gzipped or not, as blocks of whole UTF-8 lines."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

import polars as pl

from semhub.model.errors import InputError, LimitError

UTF8 = "checked UTF-8"
"""What `encoding_of` says of a file that it has checked to be UTF-8, which is then read as it is."""

BLOCK_BYTES = 8 << 20
MAX_ROW_BYTES = 16 << 20
MAX_DOCUMENT_BYTES = 256 << 20
MAX_EXPANSION = 500
"""How many times its own size a gzipped file may unpack to, past its first block."""

# Among more code pages, a few accents in a table of names are too little to go by.
_GUESSED = ("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_WESTERN = re.compile(rb"[\x80-\xff]{4}|\xc3[\x80-\xbf]")  # A word of another script, or stray UTF-8.
_NOT_ASCII = bytes(range(0x80, 0x100))


def suffix_of(path: Path) -> str:
    """The extension in lower case, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def stem_of(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem


@contextmanager
def opened(path: Path, file: str, unzip: bool = True) -> Iterator[IO[bytes]]:
    try:
        with gzip.open(path) if unzip and path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"it does not unzip: {error}", "Fetch or pack it again.", file) from error
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}", "Check the path.", file) from error


def read_whole(path: Path, file: str, unzip: bool = True) -> bytes:
    with opened(path, file, unzip) as stream:
        # Asking for the limit at once would set that much memory aside for each small file.
        data = b"".join(_first_blocks(stream))
    if len(data) > MAX_DOCUMENT_BYTES:
        fix = "Split it, or save it as CSV, JSON Lines or Parquet."
        raise LimitError(f"it is larger than {MAX_DOCUMENT_BYTES >> 20} MB", fix, file)
    return data


def _first_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    while stream.tell() <= MAX_DOCUMENT_BYTES and (block := stream.read(1 << 16)):
        yield block


def encoding_of(path: Path, file: str) -> str:
    with opened(path, file) as stream:
        most, rest = BLOCK_BYTES + path.stat().st_size * MAX_EXPANSION, b""
        while block := rest + (read := stream.read(1 << 22)):
            if stream.tell() > most:
                raise LimitError(f"it unzips to over {MAX_EXPANSION} times its size", "Unzip it first.", file)
            whole = (read and block.rstrip(_NOT_ASCII)) or block  # A character may go on in the next block.
            if not is_utf8(whole):
                import chardet

                found = chardet.detect(block, max_bytes=len(block), include_encodings=_GUESSED)["encoding"]
                if not found:
                    raise InputError("this is not a text file", "Give it its proper extension.", file)
                if codecs.lookup(found).name == "cp1252" and _NOT_WESTERN.search(block):
                    problem = "it is not all UTF-8, and does not look like Windows-1252"
                    raise InputError(problem, "Name its encoding with --encoding, or save it as UTF-8.", file)
                return found
            rest = block[len(whole) :]
    return UTF8


def is_utf8(data: bytes) -> bool:
    """UTF-16 of plain letters would pass, but for its zeros."""
    try:
        return data[:64].count(0) < 4 and (data.isascii() or len(pl.Series([data]).cast(pl.String)) == 1)
    except pl.exceptions.ComputeError:
        return False


def blocks(path: Path, file: str, encoding: str, quoted: bool = False) -> Iterator[bytes]:
    """Lines end in `\\n`. If `quoted`, a block does not end between a pair of quotes."""
    rest = b""
    for position, read in enumerate(_transcoded(path, file, encoding)):
        data = rest + read if position else read.removeprefix(codecs.BOM_UTF8)
        if b"\r" in data:
            held = b"\r" if data.endswith(b"\r") else b""  # It may be the first of a pair.
            data = data.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\r", b"\n") + held
        if len(read) < BLOCK_BYTES:
            rest = data
            continue
        end = _last_row_end(data, quoted)
        if len(rest := data[end:]) > MAX_ROW_BYTES:
            raise LimitError(f"a line is longer than {MAX_ROW_BYTES >> 20} MB", "Check its line ends.", file)
        if end:
            yield data[:end]
    if rest:
        yield rest.removesuffix(b"\r")


def _last_row_end(data: bytes, quoted: bool) -> int:
    last = end = data.rfind(b"\n") + 1
    quotes = data.count(b'"', 0, end) if quoted and b'"' in data else 0
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        start = data.rfind(b"\n", 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', start, end), start
    return last  # The odd quote is a stray one, as in 5" disk.


def _transcoded(path: Path, file: str, encoding: str) -> Iterator[bytes]:
    with opened(path, file) as stream:
        if encoding == UTF8:
            yield from iter(lambda: stream.read(BLOCK_BYTES), b"")
            return
        try:
            text = io.TextIOWrapper(stream, encoding, newline="")
            yield from iter(lambda: text.read(BLOCK_BYTES).encode(), b"")
        except (UnicodeError, LookupError) as error:
            fix = "Name its encoding with --encoding, or save it as UTF-8."
            raise InputError(f"it cannot be read as {encoding}: {error}", fix, file) from error
