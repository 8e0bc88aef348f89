"""Every file within some files, folders and zips. No zip entry's name ever becomes a path."""

import lzma
import shutil
import tempfile
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import IO

from engine.errors import Refusal
from engine.readers import limits, names

LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
UTF8_FLAG = 0x800
ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    UnicodeDecodeError,
)


@dataclass(frozen=True)
class Member:
    """A file, which can be opened until the next is asked for, or why there is none."""

    name: str
    share: float  # of all the work, before this file
    open: Callable[[], IO[bytes]] | None = None
    problem: str = ""


@dataclass
class _Allowance:
    """What is left for one zip, with all the zips inside it."""

    entries: int
    size: int


def members(paths: Sequence[Path], scratch: Path, uploaded: bool = False) -> Generator[Member]:
    """A folder's files are named from the folder on, and a zip's from the zip on."""
    files: list[tuple[str, Path]] = []
    for path, name in zip(paths, _names(paths, uploaded), strict=True):
        if path.is_dir():
            inside = [(file.relative_to(path), file) for file in path.rglob("*")]
            found = [
                (f"{name}/{within.as_posix()}", file)
                for within, file in inside
                if file.is_file() and not _is_litter(within.as_posix())
            ]
            if not found:
                yield Member(_tidy(name), 0, problem="The folder is empty; choose another.")
            files += found
        elif not path.is_file():
            yield Member(_tidy(name), 0, problem="There is no such file; check the path.")
        elif not _is_litter(path.name):
            files.append((name, path))
    files.sort(key=lambda file: (names.in_order(file[0]), file[0]))
    sizes = [path.stat().st_size for _, path in files]
    total, done = sum(sizes) or 1, 0
    for (name, path), size in zip(files, sizes, strict=True):
        allowance = _Allowance(limits.ZIP_ENTRIES, limits.UNZIPPED_BYTES)
        member = Member(_tidy(name), done / total, partial(_open_bytes, path))
        yield from _expand(member, size, size / total, 0, allowance, scratch)
        done += size


def _names(paths: Sequence[Path], uploaded: bool) -> list[str]:
    """From where the paths part, which tells Ann/run1.csv from Bo/run1.csv."""
    whole = [p.resolve() if p.name in ("", "..") else p.parent.resolve() / p.name for p in paths]
    levels = zip(*(path.parent.parts for path in whole), strict=False)
    shared = len(list(takewhile(lambda folders: len(set(folders)) == 1, levels)))

    def name(path: Path) -> str:
        start = shared
        # One hand's file keeps its folder, for the other may come later. An upload's is ours.
        if not uploaded and names.side_of_file(path.name):
            start = min(shared, len(path.parts) - 2)
        return "/".join(path.parts[max(start, 1) :])  # never the root or the drive

    return list(map(name, whole))


def _open_bytes(path: Path) -> IO[bytes]:
    return path.open("rb")


def _expand(
    member: Member, size: int, weight: float, depth: int, allowance: _Allowance, scratch: Path
) -> Iterator[Member]:
    try:
        limits.check_size(size, limits.FILE_BYTES)
        if not member.name.lower().endswith(".zip"):
            yield member
            return
        if depth >= limits.ZIP_DEPTH:
            raise Refusal(f"Zips are nested more than {limits.ZIP_DEPTH} deep; unpack it first.")
        with _open_zip(member, depth, scratch) as archive:
            entries = _entries(archive, allowance)
            total, done = sum(entry.file_size for entry in entries) or 1, 0
            for entry in entries:
                name = f"{member.name}/{_tidy(entry.filename)}"
                share = member.share + weight * done / total
                done += entry.file_size
                if problem := _problem(entry):
                    yield Member(name, share, problem=problem)
                    continue
                inner = Member(name, share, partial(archive.open, entry))
                part = weight * entry.file_size / total
                yield from _expand(inner, entry.file_size, part, depth + 1, allowance, scratch)
    except Refusal as refusal:
        yield Member(member.name, member.share, problem=str(refusal))


@contextmanager
def opened(member: Member) -> Iterator[IO[bytes]]:
    """The member's bytes. Damage that shows only while they are read becomes a refusal."""
    if member.open is None:
        raise Refusal(member.problem)
    damaged = "The zip is damaged or cut short; copy it or make it again."
    try:
        stream = member.open()
    except PermissionError as error:
        raise Refusal("It may not be read; check its permissions.") from error
    except (*ZIP_ERRORS, OSError, ValueError) as error:
        raise Refusal(damaged) from error
    try:
        with stream:
            yield stream
    except ZIP_ERRORS as error:
        raise Refusal(damaged) from error
    except OSError as error:
        if error.errno is not None:  # the disk's fault, and not a decompressor's complaint
            raise
        raise Refusal(damaged) from error


@contextmanager
def _open_zip(member: Member, depth: int, scratch: Path) -> Iterator[zipfile.ZipFile]:
    with opened(member) as stream, tempfile.TemporaryFile(dir=scratch) as copy:
        if depth:  # seeking within a compressed stream would unpack it again each time
            shutil.copyfileobj(stream, copy)
        try:
            archive = zipfile.ZipFile(copy if depth else stream)
        except (OSError, ValueError) as error:
            raise zipfile.BadZipFile from error
        with archive:
            yield archive


def _entries(archive: zipfile.ZipFile, allowance: _Allowance) -> list[zipfile.ZipInfo]:
    entries = [
        entry
        for entry in archive.infolist()
        if not entry.filename.endswith(("/", "\\")) and not _is_litter(_tidy(entry.filename))
    ]
    if not entries:
        raise Refusal("The zip is empty; make it again.")
    if len(entries) > allowance.entries:
        raise Refusal(
            f"The zip has more than the limit of {limits.ZIP_ENTRIES:,} files; split it up."
        )
    # zipfile never yields more than an entry declares, so the declared sizes can be trusted.
    size = sum(entry.file_size for entry in entries)
    spent = limits.UNZIPPED_BYTES - allowance.size
    limits.check_size(spent + size, limits.UNZIPPED_BYTES, "Unzipped, it")
    allowance.entries -= len(entries)
    allowance.size -= size
    _decode_names([entry for entry in entries if not entry.flag_bits & UTF8_FLAG])
    return sorted(entries, key=lambda entry: (names.in_order(entry.filename), entry.filename))


def _decode_names(entries: list[zipfile.ZipInfo]) -> None:
    """macOS writes names in UTF-8 without saying so, and zipfile then takes them for cp437."""
    if accented := [entry for entry in entries if not entry.filename.isascii()]:
        import chardet

        written = [entry.orig_filename.encode("cp437") for entry in accented]
        found = chardet.detect(b"\n".join(written), include_encodings=("utf-8", "cp850"))
        for entry, name in zip(accented, written, strict=True):
            entry.filename = name.decode(found["encoding"] or "cp850", "replace")


def _problem(entry: zipfile.ZipInfo) -> str:
    if entry.flag_bits & 1:
        return "It is locked with a password; unpack the zip and import the folder."
    if entry.file_size > max(64 * limits.MB, limits.ZIP_RATIO * entry.compress_size):
        return (
            f"It would grow over {limits.ZIP_RATIO} times when unzipped, as no recording does; "
            "if you trust it, unpack it first."
        )
    return ""


def _is_litter(name: str) -> bool:
    """What operating systems and Excel leave among people's files."""
    return any(
        part.lower() in LITTER or (part.startswith((".", "~$")) and part != "..")
        for part in PurePosixPath(name).parts
    )


def _tidy(name: str) -> str:
    name = unicodedata.normalize("NFC", name.replace("\\", "/"))
    return "".join(letter if letter.isprintable() else " " for letter in name)
