"""Unpack an organizer's zip, keeping it inside its own folder and within limits."""

import shutil
import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from affectboard_scoring.challenge.definition_file import FILE_NAME
from affectboard_scoring.contract.problems import quoted
from affectboard_scoring.tables.unpack import is_litter

from ..runtime.errors import Invalid, TooLarge

MOST_FILES = 100_000
MOST_UNPACKED_MB = 4_000
MOST_EXPANSION = 200  # tables pack about tenfold, and archive bombs a thousandfold
_ADVICE = "Load a large corpus with the command load_challenge."


def unzip_challenge(path: Path, into: Path) -> Path:
    """Returns the folder that holds challenge.toml."""
    definitions = [name for name in unzip(path, into) if name.name == FILE_NAME]
    if len(definitions) != 1:
        raise Invalid(f"The zip must hold exactly one {FILE_NAME}, and holds {len(definitions)}.")
    return into / definitions[0].parent


def unzip(path: Path, into: Path) -> list[PurePosixPath]:
    """Returns the names of its files, without what operating systems leave in a folder."""
    _limit_directory(path)
    try:
        with zipfile.ZipFile(path) as archive:
            entries = {_safe_name(entry): entry for entry in archive.infolist()}
            entries = {
                name: entry
                for name, entry in entries.items()
                if not entry.is_dir() and not is_litter(str(name))
            }
            size = sum(entry.file_size for entry in entries.values())
            largest_plausible = max(MOST_EXPANSION * path.stat().st_size, 50e6)
            if size > MOST_UNPACKED_MB * 1e6 or size > largest_plausible:
                limit = f"{MOST_UNPACKED_MB:,} MB, or {MOST_EXPANSION} times its own size"
                raise TooLarge(f"The zip unpacks to more than the limit of {limit}. {_ADVICE}")
            for name, entry in entries.items():
                (into / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(entry) as packed, (into / name).open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise Invalid(
            "That is not a whole zip file without a password. Pack the folder again."
        ) from None
    return list(entries)


def _limit_directory(path: Path) -> None:
    """zipfile builds an object for every entry before it could be asked how many there are."""
    count = 0
    with path.open("rb") as file:
        while piece := file.read(1 << 22):
            count += piece.count(b"PK\x01\x02")
            if count > MOST_FILES:
                raise TooLarge(
                    f"The zip holds more than the limit of {MOST_FILES:,} files. {_ADVICE}"
                )


def _safe_name(entry: zipfile.ZipInfo) -> PurePosixPath:
    name = PurePosixPath(entry.filename.replace("\\", "/"))
    if name.is_absolute() or ".." in name.parts or ":" in "".join(name.parts[:1]):
        raise Invalid(f"The zip holds a path that leaves its folder: {quoted(entry.filename)}.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise Invalid(
            f"The zip holds a link: {quoted(entry.filename)}. Pack the file that it points to."
        )
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Invalid(
            "The zip is packed with an unusual method. Pack it with the ordinary one, deflate."
        )
    return name
