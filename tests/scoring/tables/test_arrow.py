"""The quick way into Arrow uses a private module of pyarrow, so it is held to the public one."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from affectboard_scoring.tables.arrow import compute, from_numpy, from_texts, to_numpy

TEXTS = pa.chunked_array([["b.wav", None], [], ["", "ä/0", "b.wav"]], pa.string())
FLAGS = np.array([True, False, True, True, False])
CALLS = [
    ("ascii_lower", (TEXTS,), {}),
    ("equal", (TEXTS, ""), {}),
    ("if_else", (FLAGS, None, TEXTS), {}),
    ("or_", (FLAGS, False), {}),
    ("take", (TEXTS, np.array([4, 1])), {}),
    ("filter", (TEXTS, FLAGS), {}),
    ("fill_null", (TEXTS, "none"), {}),
    ("cast", (pa.array([1, None]), pa.string()), {}),
    ("replace_substring_regex", (TEXTS, r"\.wav$", ""), {}),
    ("index_in", (TEXTS, pa.array(["", None])), {"skip_nulls": True}),
    ("dictionary_encode", (TEXTS,), {"null_encoding": "encode"}),
    ("binary_join_element_wise", (TEXTS, TEXTS, "/"), {}),
    ("sort_indices", (TEXTS,), {}),
    ("all", (pa.array([], pa.bool_()),), {"min_count": 0}),
]


@pytest.mark.parametrize(("name", "arguments", "options"), CALLS)
def test_functions_give_what_the_public_module_gives(name, arguments, options):
    expected = getattr(pc, name)(*arguments, **options)
    assert getattr(compute, name)(*arguments, **options).equals(expected)


@pytest.mark.parametrize("dtype", [bool, np.int32, np.uint64, np.float64])
@pytest.mark.parametrize("size", [0, 1, 21])
def test_arrays_go_there_and_back(dtype, size):
    values = np.random.default_rng(0).integers(0, 3, 2 * size).astype(dtype)[::2]
    column = from_numpy(values)
    assert column.equals(pa.array(values))
    for pieces in ([column[3:]], [column[3:9], column[9:]]):
        np.testing.assert_array_equal(to_numpy(pa.chunked_array(pieces)), values[3:], strict=True)


def test_nulls_and_empty_columns():
    for texts in ([], [""], TEXTS.to_pylist()):
        assert from_texts(texts).equals(pa.array(texts, pa.string()))
    assert to_numpy(pa.array([True, None])).tolist() == [True, False]
    np.testing.assert_array_equal(to_numpy(pa.array([1, None])), [1, np.nan])
    assert to_numpy(pa.chunked_array([], pa.float64())).tolist() == []


def test_reading_an_untidy_table_loads_neither_pandas_nor_the_public_module():
    script = r"""
import sys
from affectboard_scoring.tables import arrow, cells, ids, sources
file = b"id;x\na/01.wav;1,5\n;\n2.0; 3 \n4;oops\n"
table = sources.open_sheet(file, ["id", "x"], 2).read([0], [1])
places = ids.IdIndex(arrow.from_texts(["[2]", "[1]"]), 2).locate(table.columns[0])
reader = cells.Cells(table)
print(places, reader.numbers("x", 1, 10), len(reader.problems()))
print({"pandas", "pyarrow.compute"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed == "[ 1  0 -1] [1.5 3.  nan] 1\nset()\n"
