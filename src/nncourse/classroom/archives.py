"""List what a download and its submissions hold, within limits. Nothing is unpacked by name."""

import io
import os
import posixpath
import re
import shutil
import stat
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from nncourse.errors import UsageError
from nncourse.files import UNREADABLE_ZIP
from nncourse.reading.chooser import CLUTTER, SOURCE_NAME

MAX_FILES = 150_000  # a zipped environment with TensorFlow has tens of thousands
MAX_BYTES = 4 * 2**30
MAX_SOURCE_BYTES = 300 * 2**20
MAX_ZIP_INDEX_BYTES = 40 * 2**20
MAX_ZIPS = 100
MAX_ZIP_DEPTH = 3
MAX_FOLDER_DEPTH = 30
MAX_PATH_LENGTH = 600

ENVIRONMENT_FOLDERS = {"bin", "etc", "include", "lib", "lib64", "scripts", "share"}


class Refused(Exception):
    """This submission cannot be graded as it is; the others can."""


@dataclass(frozen=True)
class File:
    path: PurePosixPath
    size: int
    open: Callable[[], IO[bytes]]
    is_link: bool = False  # then its content is the link's target

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    def read(self, limit: int) -> bytes:
        """At most `limit` bytes, so that a zip that understates a size cannot fill the memory."""
        try:
            with self.open() as stream:
                return stream.read(min(limit, self.size + 1))
        except UNREADABLE_ZIP as error:
            raise Refused(f"{self.path} cannot be read: {error}.") from error


@dataclass(frozen=True)
class Item:
    """A file or folder at the top of a download. A folder's files are relative to it."""

    name: str
    is_folder: bool
    files: Callable[[], Iterable[File]]
    inner: Callable[[], list["Item"]] = list  # what a folder in a zip holds


def open_download(path: Path, stack: ExitStack) -> list[Item]:
    try:
        if path.is_dir():
            items = [_item_on_disk(child) for child in path.iterdir()]
        else:
            archive = stack.enter_context(ZipFile(path))
            items = _items_in_zip(archive, [(_entry_name(i), i) for i in archive.infolist()])
    except FileNotFoundError:
        raise UsageError(f"{path} does not exist. Give a folder or a zip of submissions.") from None
    except UNREADABLE_ZIP as error:
        raise UsageError(f"{path} is not a readable folder or zip: {error}.") from error
    return sorted((i for i in items if not CLUTTER.fullmatch(i.name)), key=lambda item: item.name)


def unpack(files: Iterable[File], stack: ExitStack) -> list[File]:
    """One submission's own files, with those in its zips, readable until `stack` closes."""
    found: list[File] = []
    count = size = zips = 0
    pending = [(PurePosixPath(), files, 0)]
    while pending:
        folder, listing, depth = pending.pop()
        listed = list(islice(listing, MAX_FILES + 1))
        if (count := count + len(listed)) > MAX_FILES:
            raise Refused(f"It holds more than the limit of {MAX_FILES:,} files.")
        for file in _own_files(listed):
            file = replace(file, path=folder / file.path)
            if (size := size + file.size) > MAX_BYTES:
                raise Refused(f"It unpacks to more than the limit of {MAX_BYTES >> 30} GB.")
            if file.suffix != ".zip":
                found.append(file)
            elif depth == MAX_ZIP_DEPTH:
                raise Refused(f"{file.path} is past the limit of {MAX_ZIP_DEPTH} nested zips.")
            elif (zips := zips + 1) > MAX_ZIPS:
                raise Refused(f"It holds more than the limit of {MAX_ZIPS} zips.")
            else:
                pending.append((file.path, _open_inner_zip(file, stack), depth + 1))
    if sum(file.size for file in found if SOURCE_NAME.search(file.path.name)) > MAX_SOURCE_BYTES:
        raise Refused(f"Its code is larger than the limit of {MAX_SOURCE_BYTES >> 20} MB in all.")
    return found


def _own_files(files: list[File]) -> Iterator[File]:
    environments = {file.path.parent for file in files if file.path.name == "pyvenv.cfg"}
    environments |= {f.path.parent.parent for f in files if f.path.parent.name == "conda-meta"}
    for file in files:
        path = file.path
        if ".." in path.parts or _is_absolute(str(path)):
            raise Refused(f"The path {path} leaves the submission.")
        if any(map(CLUTTER.fullmatch, path.parts)):
            continue
        if len(path.parts) > MAX_FOLDER_DEPTH + 1:
            raise Refused(f"Its folders nest deeper than the limit of {MAX_FOLDER_DEPTH}.")
        if max(len(str(path)), file.size * file.is_link) > MAX_PATH_LENGTH:
            raise Refused(f"A path is longer than the limit of {MAX_PATH_LENGTH} characters.")
        # Only an environment's own folders: some students make one in their working folder.
        if any(
            part.name.lower() in ENVIRONMENT_FOLDERS and part.parent in environments
            for part in (path, *path.parents)
        ):
            continue
        if not file.is_link:
            yield file
            continue
        target = file.read(MAX_PATH_LENGTH).decode(errors="replace")
        if _is_absolute(target) or posixpath.normpath(path.parent / target).startswith(".."):
            raise Refused(f"The link {path} leaves the submission.")


def _is_absolute(path: str) -> bool:
    return bool(re.match(r"/|[A-Za-z]:[/\\]", path))


def _item_on_disk(path: Path) -> Item:
    is_folder = path.is_dir() and not path.is_symlink()
    return Item(path.name, is_folder, partial(_walk, path, path if is_folder else path.parent))


def _walk(path: Path, top: Path) -> Iterator[File]:
    pending = [path]
    try:
        while pending:
            path = pending.pop()
            status, relative = path.lstat(), PurePosixPath(path.relative_to(top).as_posix())
            if stat.S_ISDIR(status.st_mode):
                pending += [child for child in path.iterdir() if not CLUTTER.fullmatch(child.name)]
            elif stat.S_ISLNK(status.st_mode):
                target = os.fsencode(path.readlink())
                yield File(relative, len(target), partial(io.BytesIO, target), is_link=True)
            elif stat.S_ISREG(status.st_mode):
                yield File(relative, status.st_size, partial(io.FileIO, path))
    except OSError as error:
        raise Refused(f"{path.name} cannot be read: {error.strerror}.") from error


def _items_in_zip(archive: ZipFile, entries: list[tuple[str, ZipInfo]]) -> list[Item]:
    return [
        Item(
            top.rstrip("/"),
            top.endswith("/"),
            partial(_zipped_files, archive, group),
            partial(_items_in_zip, archive, group),
        )
        for top, group in sorted(_group_by_top(entries).items())
    ]


def _group_by_top(entries: list[tuple[str, ZipInfo]]) -> dict[str, list[tuple[str, ZipInfo]]]:
    groups = defaultdict(list)
    for name, info in entries:
        top, slash, rest = name.partition("/")
        if name and not CLUTTER.fullmatch(top):
            groups[top + slash].append((rest if slash else top, info))
    return groups


def _entry_name(info: ZipInfo) -> str:
    return info.filename.replace("\\", "/").removeprefix("./")


def _zipped_files(archive: ZipFile, entries: Iterable[tuple[str, ZipInfo]]) -> Iterator[File]:
    for name, info in entries:
        if name and not name.endswith("/"):
            opener = partial(_open_entry, archive, info)
            is_link = stat.S_ISLNK(info.external_attr >> 16)
            yield File(PurePosixPath(name), info.file_size, opener, is_link)


def _open_entry(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    if info.flag_bits & 1:
        raise BadZipFile("it needs a password")
    # `zipfile` does not bound the memory that the other methods expand into.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("it is not compressed with Deflate, the usual method")
    return archive.open(info)


class _SmallIndex(io.BufferedRandom):
    """`ZipFile` reads an index in one piece, before its files can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size and size > MAX_ZIP_INDEX_BYTES:
            raise BadZipFile(f"its list of files is over {MAX_ZIP_INDEX_BYTES >> 20} MB")
        return super().read(size)


def _open_inner_zip(file: File, stack: ExitStack) -> Iterator[File]:
    # A copy, because each backward seek in a compressed stream starts it again.
    copy = stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
    try:
        with file.open() as stream:
            shutil.copyfileobj(stream, copy)
        archive = ZipFile(stack.enter_context(_SmallIndex(cast(io.RawIOBase, copy))))
    except UNREADABLE_ZIP as error:
        raise Refused(f"{file.path} cannot be opened: {error}.") from error
    return _zipped_files(archive, ((_entry_name(info), info) for info in archive.infolist()))
