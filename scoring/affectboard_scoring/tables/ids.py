"""Match item ids however they were written: [00042], 42, 4.2e1 or audio/00042.wav."""

from functools import cached_property

import numpy as np
from msgspec import Struct

from ..contract.arrays import Column, Ints, Mask
from .arrow import compute, in_one_piece, to_numpy
from .id_forms import STRICTER, last_parts, loosest, tidy

UNKNOWN = -1
_SEVERAL = -2
ID_ALIASES = ("file_id", "file", "filename", "id", "name", "item")


class IdIndex:
    """Finds ids among all of a challenge's, looking first at the `expected` leading ones.

    The most specific match wins, and an id that fits several equally well matches none. Either
    side may lack leading folders, but folders that both name must agree, unless `any_folder`.
    """

    def __init__(self, ids: Column, expected: int, any_folder: bool = False) -> None:
        self.ids = in_one_piece(ids)
        self.expected = expected
        self.any_folder = any_folder
        self._candidates: dict[tuple[int, bool], _Candidates] = {}

    def locate(self, given: Column) -> Ints:
        """Each id's place, or UNKNOWN."""
        given = in_one_piece(given)
        places = _positions_among(given, self.ids[: self.expected])
        if len(rows := np.flatnonzero(places == UNKNOWN)):
            unknown = given if len(rows) == len(given) else compute.take(given, rows)
            places[rows] = self._locate_loosely(_Paths.of(unknown))
        if len(rows := np.flatnonzero(places < 0)):
            places[rows] = _positions_among(compute.take(given, rows), self.ids)
        return places

    def _locate_loosely(self, given: "_Paths") -> Ints:
        places = np.full(len(given.parts), UNKNOWN, dtype=np.int32)

        def look(rows: Mask, parts: int, whole: bool) -> None:
            rows = rows & (places == UNKNOWN)
            if rows.any():
                places[rows] = self._with(parts, whole).find(given.ends(rows, parts))

        for parts in range(self._known.parts.max(initial=0), 0, -1):
            look(given.parts >= parts, parts, whole=True)
            look(given.parts == parts, parts, whole=False)
        if self.any_folder:
            look(given.parts > 0, 1, whole=False)
        return places

    @cached_property
    def _known(self) -> "_Paths":
        return _Paths.of(self.ids)

    def _with(self, parts: int, whole: bool) -> "_Candidates":
        """The known ids that have this many parts, or else the ends of those that have more."""
        if (parts, whole) not in self._candidates:
            chosen = self._known.parts == parts if whole else self._known.parts > parts
            self._candidates[parts, whole] = _Candidates(
                self._known.ends(chosen, parts), np.flatnonzero(chosen)
            )
        return self._candidates[parts, whole]


class _Paths(Struct):
    texts: Column
    parts: Ints  # folders and name; 0 for a blank id

    @classmethod
    def of(cls, ids: Column) -> "_Paths":
        texts = tidy(ids)
        return cls(texts, to_numpy(compute.count_substring(texts, "/"), null=-1) + 1)

    def ends(self, chosen: Mask, parts: int) -> Column:
        texts = self.texts if chosen.all() else compute.filter(self.texts, chosen)
        return last_parts(texts, parts)


class _Candidates:
    def __init__(self, texts: Column, places: Ints) -> None:
        self._texts, self._places = texts, places
        self._loosest = _Keys(loosest(texts), places)

    def find(self, given: Column) -> Ints:
        """Where the loosest form fits one id only, no stricter form could fit another."""
        places = self._loosest.find(loosest(given))
        for form in STRICTER:
            if len(rows := np.flatnonzero(places == _SEVERAL)):
                found = _Keys(form(self._texts), self._places).find(form(compute.take(given, rows)))
                places[rows] = np.where(found == UNKNOWN, _SEVERAL, found)
        return places


class _Keys:
    def __init__(self, keys: Column, places: Ints) -> None:
        encoded = compute.dictionary_encode(keys, null_encoding="encode")
        codes = to_numpy(encoded.indices)
        self._distinct = encoded.dictionary
        self._places = np.full(len(self._distinct) + 1, UNKNOWN)  # the last is for no match
        self._places[codes] = np.where(np.bincount(codes)[codes] == 1, places, _SEVERAL)

    def find(self, keys: Column) -> Ints:
        return self._places[_positions_among(keys, self._distinct)]


def _positions_among(cells: Column, known: Column) -> Ints:
    if not cells.null_count and cells.equals(known[: len(cells)]):  # the usual order
        return np.arange(len(cells), dtype=np.int32)
    return to_numpy(compute.index_in(cells, known, skip_nulls=True), null=UNKNOWN).copy()
