"""What participants can see of an item without its label, cut into pieces that could be a code."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tinytag import TinyTag, TinyTagException

ORDER = "the order of the ids"
_MOST_PIECES = 24  # counted from either end of a text
_MOST_TAGS = 40
_LONGEST_CYCLE = 120
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_]+|-?\d+")
_NOT_TAGS = {"filename", "filesize", "duration", "channels", "bitrate", "bitdepth", "samplerate"}


@dataclass(frozen=True)
class Clue:
    """Something that participants can see of each item, and that might tell its label."""

    source: str  # completes "The labels can be read from ..."
    values: Sequence[object]  # one for each item
    shown: Sequence[str]  # each item, as the evidence shows it
    remedy: str = (
        "`affectboard prepare` makes a copy with shuffled ids and no tags; or rename the items at "
        "random yourself."
    )


def _pieces(source: str, texts: Sequence[str], shown: Sequence[str]) -> Iterator[Clue]:
    """The whole text, and each of its fields, words and characters."""
    yield Clue(source, texts, shown)
    fields = [re.split(r"[\W_]+", text) for text in texts]
    words = [_WORD.findall(text) for text in texts]
    for cut in (fields, words, texts):
        for place in range(min(max(map(len, cut)), _MOST_PIECES)):
            for index in (place, -1 - place):
                yield Clue(source, [one[index] if place < len(one) else "" for one in cut], shown)


def id_clues(ids: Sequence[str]) -> Iterator[Clue]:
    """Each field, word and character of the ids."""
    yield from _pieces("the ids", ids, ids)


def cycle_clues(ids: Sequence[str], places: Sequence[int]) -> Iterator[Clue]:
    """Speakers often go through the classes in turn, and the takes are numbered as they come."""
    last_numbers = [int(["0", *re.findall(r"\d{1,15}", one)][-1]) for one in ids]
    for numbers in (last_numbers, places):
        for length in range(2, _LONGEST_CYCLE + 1):
            yield Clue(ORDER, [number % length for number in numbers], ids)


def file_clues(ids: Sequence[str], files: Sequence[Path | None]) -> Iterator[Clue]:
    """The media files' names, folders and tags."""
    names = [file.name if file else "" for file in files]
    yield from _pieces("the file names", names, names)
    if len(parents := {file.parent.absolute() for file in files if file}) > 1:
        top = os.path.commonpath(list(parents))
        folders = [os.path.relpath(file.parent, top) if file else "" for file in files]
        shown = [f"{folder}/{name}" for folder, name in zip(folders, names, strict=True)]
        yield from _pieces("the files' folders", folders, shown)
    tags = [_tags(file) if file else {} for file in files]
    for tag in sorted({name for found in tags for name in found})[:_MOST_TAGS]:
        texts = [found.get(tag, "") for found in tags]
        shown = [f"{one} ({tag}: {text})" for one, text in zip(ids, texts, strict=True)]
        yield from _pieces("the files' tags", texts, shown)


def _tags(file: Path) -> dict[str, str]:
    with contextlib.suppress(TinyTagException, OSError):  # no audio, or none that has tags
        found = TinyTag.get(file, duration=False).as_dict()
        return {
            name: " ".join(map(str, value if isinstance(value, list) else [value]))[:200]
            for name, value in found.items()
            if name not in _NOT_TAGS
        }
    return {}


def text_clues(column: str, texts: list[str | None], ids: list[str]) -> Iterator[Clue]:
    """A text's words are what systems learn from. But labels often come from its last hashtag."""
    repeats = "Remove the test items whose text other items have too, or take it out of data.text."
    yield Clue(f"the column {column}", texts, ids, repeats)
    hashtags = (re.findall(r"#\w+", (text or "").casefold()) for text in texts)
    last = [found[-1] if found else None for found in hashtags]
    yield Clue(f"the last hashtag in the column {column}", last, ids, "Remove those hashtags.")
