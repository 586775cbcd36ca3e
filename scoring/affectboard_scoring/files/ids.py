"""Match item ids however they were written: [00042], 00042, [42], 42, 42.0 or audio/00042.wav."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Column, Ints
from .names import QUOTES

UNKNOWN = -1
ID_ALIASES = ("file_id", "file", "filename", "id", "name", "item")
_WRAPPING = " \t\xa0[]\uff3b\uff3d" + QUOTES
_ENDINGS = (
    ".wav",
    ".0",
    ".mp3",
    ".flac",
    ".ogg",
    ".opus",
    ".m4a",
    ".aiff",
    ".csv",
    ".txt",
    ".npy",
    ".mp4",
    ".avi",
)


def loose_ids(ids: Column) -> Column:
    keys = pc.ascii_lower(pc.utf8_trim(ids, _WRAPPING))
    for slash in "/\\":
        if _anywhere(keys, slash):
            keys = pc.replace_substring_regex(keys, r"^.*[/\\]\[?", "")
    if _anywhere(keys, "e+0"):  # as NumPy's savetxt writes whole numbers
        numeric = pc.match_substring_regex(keys, r"^\d\.\d+e\+0\d$")
        keys = pc.if_else(
            numeric, pc.if_else(numeric, keys, None).cast(pa.float64()).cast(pa.string()), keys
        )
    for ending in _ENDINGS:
        if not _anywhere(keys, "."):
            break
        bare = pc.utf8_rtrim(pc.utf8_slice_codeunits(keys, 0, -len(ending)), "]")
        keys = pc.if_else(pc.ends_with(keys, ending), bare, keys)
    # Without its zeros, id 0 is empty too; a blank cell must not match it.
    return pc.ascii_ltrim(pc.if_else(pc.equal(keys, ""), None, keys), "0")


def _anywhere(cells: Column, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


class IdIndex:
    """Finds ids among all of a challenge's, looking first at the `expected` leading ones."""

    def __init__(self, ids: Column, expected: int) -> None:
        self.ids = ids
        self.expected = expected

    @cached_property
    def _keys(self) -> Column:
        """Loose ids, null where two of the challenge's would become the same."""
        keys = loose_ids(self.ids)
        uses = pc.value_counts(keys)
        shared = uses.field("values").filter(pc.greater(uses.field("counts"), 1))
        return pc.if_else(pc.is_in(keys, shared), None, keys)

    def locate(self, given: Column) -> Ints:
        """Each id's place, or UNKNOWN."""
        given = given.combine_chunks() if isinstance(given, pa.ChunkedArray) else given
        places = np.full(len(given), UNKNOWN, dtype=np.int32)
        open_rows = np.arange(len(given))
        for loosely, among in (
            (False, self.expected),
            (True, self.expected),
            (False, None),
            (True, None),
        ):
            cells = given if len(open_rows) == len(given) else given.take(open_rows)
            known = (self._keys if loosely else self.ids)[:among]
            places[open_rows] = found = _places(loose_ids(cells) if loosely else cells, known)
            open_rows = open_rows[found == UNKNOWN]
            if not len(open_rows):
                break
        return places


def _places(cells: Column, known: Column) -> Ints:
    if not known.null_count and cells.equals(known):
        return np.arange(len(known))
    places: Ints = pc.index_in(cells, known, skip_nulls=True).fill_null(UNKNOWN).to_numpy()
    return places
