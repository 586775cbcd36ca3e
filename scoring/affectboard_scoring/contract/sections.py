"""Typed sections of challenge.toml, and a reader that names all that is wrong with one."""

from collections.abc import Iterable
from functools import cache
from types import UnionType
from typing import Annotated, Any, ClassVar, Literal, TypeVar, Union, get_args, get_origin

import msgspec
from msgspec import NODEFAULT, Struct
from msgspec.structs import fields

from .problems import Problem, Refusal, listed, quoted

_fields = cache(fields)  # it evaluates every annotation anew


class Section(Struct, kw_only=True):
    """Each field is a key. `__post_init__` may raise ValueError for keys that do not fit together.

    In a field's `Annotated` type, a function tidies the given value first, or raises ValueError.
    """

    other_keys: ClassVar[str | None] = None  # the field that collects the keys that no field names

    def as_table(self) -> dict[str, Any]:
        """The keys whose values are not the defaults."""
        table = {}
        for field in _fields(type(self)):
            value = getattr(self, field.name)
            default = (
                field.default if field.default_factory is NODEFAULT else field.default_factory()
            )
            if value != default:
                table[field.name] = value
        return table


Kept = TypeVar("Kept", bound=Section)


def read_section(section: type[Kept], table: object, key: str = "") -> Kept:
    """Raises `Refusal` with a problem for each wrong key. `key` is where the table stands."""
    if not isinstance(table, dict):
        raise Refusal(_wrong_value(key, table, "give a section of keys"))
    known = {field.name: field for field in _fields(section) if field.name != section.other_keys}
    others = {name: value for name, value in table.items() if name not in known}
    values, problems = {}, []
    for name, field in known.items():
        if name in table:
            try:
                values[name] = _read(field.type, table[name], _inside(key, name))
            except Refusal as refusal:
                problems += refusal.problems
        elif field.required:
            cause = f"The key {_inside(key, name)} is missing"
            problems.append(Problem("missing_key", cause, "Add it."))
    if section.other_keys:
        values[section.other_keys] = others
    else:
        problems += [unknown_key(_inside(key, name), known) for name in others]
    if problems:
        raise Refusal(*problems)
    try:
        return section(**values)
    except Refusal as refusal:
        raise Refusal(*(_moved_into(key, problem) for problem in refusal.problems)) from None
    except ValueError as error:
        raise Refusal(_wrong_value(key, table, str(error))) from None


def unknown_key(key: str, known: Iterable[str]) -> Problem:
    """Suggests a key of this section that is spelled alike, or says that it is another's."""
    import difflib  # only for this message

    name = key.rpartition(".")[2]
    elsewhere = _keys_under(Section)
    close = difflib.get_close_matches(name.casefold(), [*known, *elsewhere], n=1)
    fix = f"Did you mean {close[0]}?" if close else "Remove it."
    if name in elsewhere:
        fix = "It belongs in another section."
    return Problem("unknown_key", f"The key {key} is unknown", fix)


def _keys_under(section: type[Section]) -> set[str]:
    return set(section.__struct_fields__).union(*map(_keys_under, section.__subclasses__()))


def _inside(key: str, name: str) -> str:
    return f"{key}.{name}" if key else name


def _moved_into(key: str, problem: Problem) -> Problem:
    """For a section that reads part of itself as another section, such as a kind's options."""
    before = "The key " if problem.cause.startswith("The key ") else ""
    cause = before + _inside(key, problem.cause.removeprefix(before))
    return Problem(problem.code, cause, problem.mend)


def _wrong_value(key: str, value: object, reason: str) -> Problem:
    given = "" if isinstance(value, dict) else f" = {quoted(value)}"
    return Problem("wrong_value", f"{key}{given}: {reason}" if key else reason)


def _read(wanted: Any, value: Any, key: str) -> Any:
    try:
        return _convert(wanted, value, key)
    except Refusal:
        raise
    except (ValueError, msgspec.ValidationError) as error:
        raise Refusal(_wrong_value(key, value, str(error).replace("`", ""))) from None


def _convert(wanted: Any, value: Any, key: str) -> Any:
    form, parts = get_origin(wanted), get_args(wanted)
    if form is Annotated and callable(parts[-1]):
        inner = Annotated[parts[:-1]] if len(parts) > 2 else parts[0]
        return _convert(inner, parts[-1](value), key)
    if form in (Union, UnionType) and type(None) in parts:
        return None if value is None else _convert(parts[0], value, key)
    if form is Literal and value not in parts:
        raise ValueError(f"give one of {listed(parts)}")
    if form in (list, tuple) and isinstance(value, list | tuple):
        types = [parts[0]] * len(value) if form is list else parts
        if len(types) != len(value):
            raise ValueError(f"give {len(types)} values")
        places = [f"{key}[{number}]" for number in range(1, len(value) + 1)]
        return form(_read_each(zip(types, value, places, strict=True)))
    if form is dict and isinstance(value, dict) and parts[1] is not Any:
        names = _read_each((parts[0], name, _inside(key, name)) for name in value)
        values = _read_each((parts[1], value[name], _inside(key, name)) for name in value)
        return dict(zip(names, values, strict=True))
    if isinstance(wanted, type) and issubclass(wanted, Section):
        return read_section(wanted, value, key)
    return msgspec.convert(value, wanted, strict=False)


def _read_each(entries: Iterable[tuple[Any, Any, str]]) -> list[Any]:
    values, problems = [], []
    for wanted, value, key in entries:
        try:
            values.append(_read(wanted, value, key))
        except Refusal as refusal:
            problems += refusal.problems
    if problems:
        raise Refusal(*problems)
    return values
