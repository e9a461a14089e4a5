"""Unpacks zip and tar archives into a folder, within limits. Only plain files are written, so no path can lead out."""

import bz2
import errno
import gzip
import io
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from bot.formats.paths import shown_path
from bot.formats.streams import CHUNK, GZIP_MAGIC, MEGABYTE
from bot.model.errors import Unreadable

MOST_ENTRIES = 20_000
DEEPEST = 40
# In bytes, for one part of a path.
LONGEST_NAME = 255
# A zip's index and a tar's long names are each read into memory at once.
LARGEST_INDEX = 10 * MEGABYTE

_ZIP_MAGICS = (b"PK\x03\x04", b"PK\x05\x06")
_OPENERS: dict[bytes, Callable[[Path], Any]] = {GZIP_MAGIC: gzip.open, b"\xfd7zXZ\0": lzma.open, b"BZh91AY": bz2.open}
# A path is too long, or is both a file and a folder.
_BAD_PATH = (errno.ENAMETOOLONG, errno.EEXIST, errno.ENOTDIR, errno.EISDIR)
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RecursionError)


class _Entry(NamedTuple):
    """`open` is None for a link or a device."""

    name: str
    size: int
    is_folder: bool
    open: Callable[[], IO[bytes] | None] | None


def is_archive(path: Path) -> bool:
    """By content, whatever its name. A lone gzipped file is not one, since every reader inflates that itself."""
    try:
        if (magic := _magic(path)).startswith(GZIP_MAGIC):
            return _is_tar(path)
        return magic.startswith((*_ZIP_MAGICS, *_OPENERS)) or _is_tar(path)
    except (OSError, *_DAMAGE):
        return False


def unpack(path: Path, folder: Path, limit: int) -> list[str]:
    """Writes at most `limit` bytes, and gives the names left out: links, devices and paths that cannot be used."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with _opened(path) as raw:
            stream = cast(IO[bytes], _Guarded(raw, limit))
            if _magic(path).startswith(_ZIP_MAGICS):
                return _write(_zip_entries(stream, limit), folder, limit)
            if _is_tar(path):
                return _write(_tar_entries(stream), folder, limit)
            return _write(iter([_Entry(shown_path(path.stem), 0, False, lambda: stream)]), folder, limit)
    except (OSError, NotImplementedError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.errno:
            raise Unreadable(f"it could not be unpacked ({str(error.strerror).lower()})") from error
        raise Unreadable("the archive is damaged or cut short") from error


def _magic(path: Path) -> bytes:
    with path.open("rb") as stream:
        return stream.read(8)


def _opened(path: Path) -> IO[bytes]:
    magic = _magic(path)
    opener = next((opener for start, opener in _OPENERS.items() if magic.startswith(start)), None)
    return cast(IO[bytes], opener(path)) if opener else path.open("rb")


def _is_tar(path: Path) -> bool:
    with _opened(path) as stream:
        return stream.read(tarfile.BLOCKSIZE)[257:263] in (b"ustar\0", b"ustar ")


def _too_large(limit: int) -> Unreadable:
    return Unreadable(f"it unpacks to more than the {limit / MEGABYTE:g} MB limit; give only the failed step's files")


def _too_many() -> Unreadable:
    return Unreadable(f"it lists more than the limit of {MOST_ENTRIES:,} files; give only the failed step's files")


class _Guarded(io.BufferedIOBase):
    """Stops the libraries from reading as much as an archive's own headers tell them to."""

    def __init__(self, stream: IO[bytes], limit: int) -> None:
        self._stream = stream
        self._limit = limit

    def read(self, size: int | None = -1) -> bytes:
        if size and size > LARGEST_INDEX:
            raise _too_many()
        if self._stream.tell() > self._limit:
            raise _too_large(self._limit)
        return self._stream.read(LARGEST_INDEX if size is None or size < 0 else size)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def seekable(self) -> bool:
        return True


def _zip_entries(stream: IO[bytes], limit: int) -> Iterator[_Entry]:
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if len(members) > MOST_ENTRIES:
            raise _too_many()
        if sum(member.file_size for member in members) > limit:
            raise _too_large(limit)
        for member in members:
            if member.flag_bits & 1:
                raise Unreadable("the archive needs a password; unpack it and give the folder")
            # zipfile inflates the other methods without a bound.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise Unreadable("the zip is not compressed with deflate; unpack it and give the folder")
            is_link = stat.S_ISLNK(member.external_attr >> 16)
            is_folder = member.filename.endswith(("/", "\\"))
            yield _Entry(
                member.filename, member.file_size, is_folder, None if is_link else partial(archive.open, member)
            )


def _tar_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    with tarfile.open(fileobj=stream, mode="r:", encoding="utf-8", errors="replace") as archive:
        for member in archive:
            opener = partial(archive.extractfile, member) if member.isfile() else None
            yield _Entry(member.name, abs(member.size), member.isdir(), opener)
        # tarfile takes a missing or broken header for the end.
        stream.seek(archive.offset)
        if stream.read(tarfile.BLOCKSIZE) != tarfile.NUL * tarfile.BLOCKSIZE:
            raise EOFError


def _write(entries: Iterator[_Entry], folder: Path, limit: int) -> list[str]:
    left_out, total = [], 0
    folders: set[tuple[str, ...]] = set()
    for count, entry in enumerate(entries, 1):
        if (total := total + entry.size) > limit:
            raise _too_large(limit)
        name = entry.name.replace("\\", "/")  # as some Windows tools write it
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        folders.update(parts[:depth] for depth in range(1, min(len(parts), DEEPEST)))
        if max(count, len(folders)) > MOST_ENTRIES:
            raise _too_many()
        if entry.is_folder or not parts or _is_from_macos(parts):
            continue
        is_safe = not name.startswith("/") and ".." not in parts and len(parts) <= DEEPEST and "\0" not in name
        if not (entry.open and is_safe and _copied(entry.open, folder.joinpath(*map(_shortened, parts)))):
            left_out.append(entry.name)
    return left_out


def _copied(open_source: Callable[[], IO[bytes] | None], target: Path) -> bool:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with cast(IO[bytes], open_source()) as source, target.open("wb") as written:
            shutil.copyfileobj(source, written, CHUNK)
    except OSError as error:
        if error.errno not in _BAD_PATH:
            raise
        return False
    return True


def _shortened(name: str) -> str:
    """Keeps both ends, which say what kind of file it is."""
    if len(encoded := name.encode()) <= LONGEST_NAME:
        return name
    return f"{name[:30]}-{sha256(encoded).hexdigest()[:8]}-{name[-30:]}"


def _is_from_macos(parts: tuple[str, ...]) -> bool:
    return "__MACOSX" in parts or parts[-1].startswith("._") or parts[-1] == ".DS_Store"
