"""Arrow's compute functions and conversions, without two slow imports.

`pyarrow.compute` writes the documentation of 300 functions as it loads. Array methods such as
`take`, `filter`, `cast` and `fill_null` load it, and `pa.array`, `pa.scalar` and `to_numpy` load
pandas wherever that is installed. Together they take longer than scoring a file does.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import _compute  # what pyarrow.compute wraps; a test holds the two equal

from ..contract.arrays import Column
from ..contract.process import for_each

_NUMPY_TYPES = {
    pa.from_numpy_dtype(name): np.dtype(name)
    for name in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")
}


class _Compute:
    """The functions of `pyarrow.compute`, called in the same way.

    >>> compute.take(from_texts(["a", "b"]), np.array([1, 1])).to_pylist()
    ['b', 'b']
    """

    def __getattr__(self, name: str) -> Callable[..., Column]:
        if name.startswith("_"):
            raise AttributeError(name)
        return partial(_call, name.removesuffix("_"))

    def cast(self, column: Column, to: pa.DataType, safe: bool = True) -> Column:
        """The column in another type. With `safe`, a cast that would lose something fails."""
        options = _compute.CastOptions.safe(to) if safe else _compute.CastOptions.unsafe(to)
        return _compute.call_function("cast", [column], options)

    def fill_null(self, column: Column, value: str | float) -> Column:
        """The column with `value` in place of each null."""
        return self.coalesce(column, self.cast(_as_arrow(value), column.type))


compute = _Compute()


def _call(name: str, *arguments: Any, memory_pool: Any = None, **named_options: Any) -> Column:
    function = _compute.get_function(name)
    count = len(arguments) if function.arity is Ellipsis else function.arity
    options = None
    if arguments[count:] or named_options:
        options_class = getattr(_compute, function._doc.options_class)
        options = options_class(*arguments[count:], **named_options)
    inputs = [_as_arrow(argument) for argument in arguments[:count]]
    return function.call(inputs, options, memory_pool)


def _as_arrow(value: Any) -> Any:
    if value is None:
        return pa.NA
    if isinstance(value, str):
        return from_texts([value])[0]
    if isinstance(value, np.ndarray):
        return from_numpy(value)
    if isinstance(value, int | float | np.generic):
        return from_numpy(np.array([value]))[0]
    return value


def from_texts(texts: Iterable[str | None]) -> Column:
    """A column of text, in which None is null."""
    cells = list(texts)
    encoded = [cell.encode() if cell else b"" for cell in cells]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    valid = _bits(np.array([cell is not None for cell in cells])) if None in cells else None
    buffers = [valid, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(cells), buffers)


def from_numpy(values: NDArray[Any]) -> Column:
    """A column of the numbers or booleans in a flat array."""
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, data])


def to_numpy(column: Column, null: float | None = None) -> NDArray[Any]:
    """A column of numbers or booleans, read-only. A null becomes `null`, or else NaN or False.

    >>> to_numpy(compute.index_in(from_texts(["b", "c"]), from_texts(["a", "b"])), null=-1)
    array([ 1, -1], dtype=int32)
    """
    if column.null_count and null is not None:
        column = compute.fill_null(column, null)
    if column.type == pa.bool_():
        return to_numpy(compute.cast(column, pa.uint8()), null=0).view(bool)
    if column.null_count:
        return to_numpy(compute.cast(column, pa.float64()), null=np.nan)
    column, dtype = in_one_piece(column), _NUMPY_TYPES[column.type]
    data = memoryview(column.buffers()[1] or b"").toreadonly()
    return np.frombuffer(data, dtype, len(column), column.offset * dtype.itemsize)


def at_rows(columns: Sequence[Column], rows: NDArray[np.integer]) -> list[Column]:
    """Those rows of each column. `take` would first copy all chunks into one."""
    if not columns or not (rows[1:] > rows[:-1]).all():
        return for_each(lambda column: compute.take(column, rows), columns, len(rows))
    chosen = np.zeros(len(columns[0]), dtype=bool)
    chosen[rows] = True
    mask = from_numpy(chosen)
    return for_each(lambda column: compute.filter(column, mask), columns, len(rows))


def in_one_piece(column: Column) -> Column:
    """The column as one array, copied only if it has several chunks."""
    if not isinstance(column, pa.ChunkedArray):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])


def _bits(flags: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))
