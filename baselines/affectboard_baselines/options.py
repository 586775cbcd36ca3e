"""What a run is asked for, and the typed settings that each system makes of it."""

import json
from collections.abc import Callable
from dataclasses import MISSING, dataclass, field, fields
from typing import Annotated, Any, Self, TypeVar, get_origin, get_type_hints

import msgspec

from affectboard_scoring.contract.problems import Problem, Refusal, counted, quoted

Value = TypeVar("Value")
Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
NotNegative = Annotated[float, msgspec.Meta(ge=0)]


class Options:
    """What a run is asked for, whichever the system. Each system takes the values that it knows.

    >>> Options(short=True, epochs=3, seeds=None).as_json()
    {'device': 'auto', 'short': True, 'epochs': 3}
    """

    def __init__(self, /, device: str = "auto", short: bool = False, **given: Any) -> None:
        self.device = device
        self.short = short
        self.given = {name: value for name, value in given.items() if value is not None}

    def as_json(self) -> dict[str, Any]:
        """For storing. `Options(**stored)` reads it back."""
        return {"device": self.device, "short": self.short, **self.given}


def option(
    default: Value,
    help: str,
    *,
    short: Any = MISSING,
    departure: Callable[[Any], str | None] | None = None,
) -> Value:
    """A field of a system's `Settings`, with its value in the full recipe and in the short one.

    `departure` puts another value into words for the boards, or gives None if it is no departure.
    """
    return field(default=default, metadata={"help": help, "short": short, "departure": departure})


def seeds_option(default: int, *, short: Any = MISSING) -> int:
    """The option that `--seeds` sets."""
    return option(
        default,
        "How many seeds to choose from.",
        short=short,
        departure=lambda count: counted(count, "seed", "seeds"),
    )


def epochs_option(default: int, *, short: Any = MISSING) -> int:
    """The option that `--epochs` sets."""
    return option(
        default,
        "The most epochs.",
        short=short,
        departure=lambda count: counted(count, "epoch", "epochs"),
    )


def encoder_option(default: str) -> str:
    """The option that `--encoder` sets."""
    return option(
        default,
        "A Hugging Face model's name, or a folder.",
        departure=lambda name: "another encoder",
    )


@dataclass(frozen=True)
class Settings:
    """A system's own options, as the fields of a frozen dataclass. See `option`."""

    @classmethod
    def names(cls) -> list[str]:
        """The names of the options."""
        return [one.name for one in fields(cls)]

    @classmethod
    def of(cls, options: Options) -> Self:
        """The full or the short recipe, with the given values. Refuses one of the wrong type."""
        types = get_type_hints(cls, include_extras=True)
        values = {}
        for one in fields(cls):
            short = one.metadata.get("short", MISSING)
            if one.name in options.given:
                values[one.name] = _converted(one.name, options.given[one.name], types[one.name])
            elif options.short and short is not MISSING:
                values[one.name] = short
        return cls(**values)

    @classmethod
    def departures(cls, options: Options) -> list[str]:
        """How the settings for these options differ from the full recipe, in words."""
        settings, full = cls.of(options), cls()
        changed = [
            one for one in fields(cls) if getattr(settings, one.name) != getattr(full, one.name)
        ]
        found = []
        if any(one.name not in options.given for one in changed):
            found.append("short recipe")
        for one in sorted(changed, key=lambda one: one.name):
            if one.name in options.given:
                value = getattr(settings, one.name)
                in_words = one.metadata.get("departure")
                found.append(in_words(value) if in_words else f"{one.name}={as_text(value)}")
        return [words for words in found if words]

    @classmethod
    def help(cls) -> list[str]:
        """A line for each option."""
        lines = []
        for one in fields(cls):
            line = f"{one.name}={as_text(getattr(cls(), one.name))}"
            short = one.metadata.get("short", MISSING)
            if short is not MISSING:
                line += f" (short: {as_text(short)})"
            lines.append(f"{line}  {one.metadata.get('help', '')}".rstrip())
        return lines


def as_text(value: object) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, tuple | list):
        return ",".join(map(as_text, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _converted(name: str, given: object, wanted: Any) -> Any:
    bare = wanted.__origin__ if get_origin(wanted) is Annotated else wanted
    value = given
    if isinstance(given, str) and get_origin(bare) in (tuple, list):
        value = [part.strip() for part in given.split(",")] if given else []
    try:
        value = msgspec.convert(value, wanted, strict=False)
        json.dumps(value, allow_nan=False)  # it goes into the run's record
    except (msgspec.ValidationError, ValueError) as error:
        cause = f"The option {name} cannot be {quoted(given)}"
        raise Refusal(Problem("bad_option", cause, f"{error}.".replace("`", ""))) from None
    return value
