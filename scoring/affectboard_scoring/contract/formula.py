"""Arithmetic over named scores. A formula is parsed and walked here; it never runs as Python."""

import ast
import keyword
import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .arrays import Floats

LONGEST = 500
_DEEPEST = 100
_KEYWORD = re.compile(rf"\b({'|'.join(keyword.kwlist)})\b")
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: lambda base, power: np.where(np.isnan(base + power), np.nan, base**power),
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
_OF_ONE: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "sqrt": np.sqrt,
    "log": np.log,
    "exp": np.exp,
    "positive": lambda value: np.where(value > 0, value, np.nan),
}
_OF_MANY: dict[str, Callable[..., Any]] = {"min": np.min, "max": np.max, "mean": np.mean}

Values = Mapping[str, Floats | float]


class Formula:
    """It is undefined, as NaN, wherever a part of it is.

    >>> formula = Formula("2 / (1 / positive(a) + 1 / b.uar)")
    >>> formula.names, float(formula({"a": 1.0, "b.uar": 0.25}))
    (['a', 'b.uar'], 0.4)
    """

    def __init__(self, text: str) -> None:
        """Raises ValueError for anything but numbers, names, + - * / ** and our functions."""
        if len(text) > LONGEST:
            raise ValueError(f"a formula has at most {LONGEST} characters")
        if "#" in text:  # the parser would pass over the rest
            raise ValueError("# cannot stand in a formula")
        self.names: list[str] = []
        # A part may be called "class". Case does not matter to a name, but it does to the parser.
        line = _KEYWORD.sub(lambda word: word[0].upper(), " ".join(text.split()))
        try:
            tree = ast.parse(line, mode="eval").body
            if _depth(tree) > _DEEPEST:
                raise ValueError(f"a formula has at most {_DEEPEST} steps within one another")
            self._value = self._compile(tree)
        except (SyntaxError, RecursionError, MemoryError, OverflowError):
            raise ValueError("this is no formula; check its brackets and operators") from None

    def __call__(self, values: Values) -> Floats:
        """Each name's value is a number, or an array of resamples."""
        with np.errstate(all="ignore"):
            result = self._value(values)
        return np.where(np.isfinite(result), result, np.nan)

    def _compile(self, node: ast.expr) -> Callable[[Values], Any]:
        match node:
            case ast.Constant(value=int() | float() as given) if not isinstance(given, bool):
                number = np.float64(given)
                return lambda values: number
            case ast.Name() | ast.Attribute(value=ast.Name()):
                name = ast.unparse(node).casefold()
                if name not in self.names:
                    self.names.append(name)
                return lambda values: np.asarray(values[name], dtype=np.float64)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return self._applied(_OPERATORS[type(operator)], [left, right])
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return self._applied(_OPERATORS[type(sign)], [operand])
            case ast.Call(ast.Name(function), [operand], []) if function in _OF_ONE:
                return self._applied(_OF_ONE[function], [operand])
            case ast.Call(ast.Name(function), [_, *_] as operands, []) if function in _OF_MANY:
                combine = _OF_MANY[function]
                return self._applied(lambda *all_: combine(np.broadcast_arrays(*all_), 0), operands)
        functions = ", ".join([*_OF_ONE, *_OF_MANY])
        raise ValueError(
            f"{ast.unparse(node)[:60]} cannot stand in a formula; "
            f"use numbers, names, + - * / ** and {functions}"
        )

    def _applied(
        self, function: Callable[..., Any], operands: list[ast.expr]
    ) -> Callable[[Values], Any]:
        parts = [self._compile(operand) for operand in operands]
        return lambda values: function(*(part(values) for part in parts))


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level:
        depth, level = depth + 1, [child for node in level for child in ast.iter_child_nodes(node)]
    return depth


def variable(slug: str) -> str:
    """How a formula writes a slug, since a hyphen would subtract."""
    return slug.replace("-", "_")
