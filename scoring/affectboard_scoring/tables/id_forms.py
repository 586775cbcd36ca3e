"""The forms in which two ids are compared. Each leaves out something that tools change."""

from collections.abc import Callable
from decimal import Decimal

from ..contract.arrays import Column
from .arrow import compute, from_texts
from .names import QUOTES

_WRAPPING = " \t\xa0[]\uff3b\uff3d" + QUOTES
_ENDINGS = (
    "wav mp3 flac ogg opus m4a aac aiff aif webm csv tsv txt xlsx parquet npy mp4 avi mkv mov"
)
_BEYOND_ANY_ID = 2**31
# A comma before three last digits could mark thousands, so that is no number here.
_PRINTED_NUMBER = (
    r"^(\+\d{1,30}|[-+]?\d{1,30}(\.\d{0,30}|,(\d\d?|\d{4,30})|([.,]\d{0,30})?e[-+]?0?\d\d?))$"
)


def tidy(ids: Column) -> Column:
    """Without brackets, quotes and spaces around it, and with plain slashes. Null if blank."""
    ids = _unwrapped(ids)
    if _anywhere(ids, "/\\"):
        ids = compute.replace_substring_regex(ids, r"[/\\](\.?[/\\])*\[?", "/")
        ids = compute.replace_substring_regex(ids, r"^\.?/", "")
    return _null_if_empty(ids)


def last_parts(paths: Column, count: int) -> Column:
    """The name and the `count` - 1 folders before it."""
    if not _anywhere(paths, "/"):
        return paths
    return compute.replace_substring_regex(paths, rf"^.*/((?:[^/]*/){{{count - 1}}}[^/]*)$", r"\1")


def without_ending(ids: Column) -> Column:
    """Without the ending of a media file or a table, in any case."""
    for ending in _ENDINGS.split():
        text = _all_bytes(ids)
        if b"." not in text:
            break
        if f".{ending}".encode() not in text.lower():
            continue
        ends = compute.ends_with(compute.ascii_lower(ids), f".{ending}")
        if compute.any(ends).as_py():
            bare = compute.ascii_rtrim(_without_last_bytes(ids, 1 + len(ending)), "]")
            ids = bare if compute.all(ends).as_py() else compute.if_else(ends, bare, ids)
    return ids


def _without_last_bytes(ids: Column, count: int) -> Column:
    """Cutting bytes is much quicker than counting characters."""
    return compute.binary_replace_slice(ids, -count, _BEYOND_ANY_ID, "")


def loosest(ids: Column) -> Column:
    """In lower case, without ending or leading zeros, and with one spelling for each number."""
    keys = without_ending(compute.ascii_lower(ids))
    if _anywhere(keys, ".,+e"):
        printed = compute.fill_null(compute.match_substring_regex(keys, _PRINTED_NUMBER), False)
        plain = from_texts(map(_plain_number, compute.filter(keys, printed).to_pylist()))
        keys = compute.replace_with_mask(keys, printed, plain)
    keys = _null_if_empty(keys)  # id 0 becomes empty next; this one is blank
    if _anywhere(keys, "/"):
        return compute.replace_substring_regex(keys, r"(^|/)0+([^/]*)$", r"\1\2")
    return compute.ascii_ltrim(keys, "0")


# For ids whose loosest form fits several, from the most specific form on.
STRICTER: tuple[Callable[[Column], Column], ...] = (
    lambda ids: ids,
    without_ending,
    compute.ascii_lower,
    lambda ids: without_ending(compute.ascii_lower(ids)),
)


def _plain_number(text: str) -> str:
    number = Decimal(text.replace(",", "."))  # a float would round a long id
    return str(int(number)) if number == int(number) else repr(float(number))


def _unwrapped(ids: Column) -> Column:
    if _all_bytes(ids).isascii():  # then the quicker function will do
        return compute.ascii_trim(ids, _WRAPPING)
    return compute.utf8_trim(ids, _WRAPPING)


def _null_if_empty(ids: Column) -> Column:
    if compute.min(compute.binary_length(ids)).as_py():
        return ids
    return compute.if_else(compute.equal(ids, ""), None, ids)


def _anywhere(cells: Column, marks: str) -> bool:
    text = _all_bytes(cells)
    return any(mark in text for mark in marks.encode())


def _all_bytes(cells: Column) -> bytes:
    """To search a column at once. For a slice, there may be bytes from outside it too."""
    return bytes(cells.buffers()[2] or b"")
