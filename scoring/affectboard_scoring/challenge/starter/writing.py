"""Write the guesses as a commented challenge.toml."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from ...contract.problems import ChallengeError, Problem
from ...contract.splits import IGNORED, SPLITS, TEST, UNLABELLED
from ..definition_file import FILE_NAME
from .choices import Choices
from .guesses import Guess, Guesses, TrackGuess, slug_of
from .split_names import USUAL
from .survey import Survey
from .tracks import guess_tracks

EULA = "EULA.md"
_WIDTH = 100
SAMPLE_TERMS = """\
# Terms

These terms are an example. Put those of your own corpus in their place.

1. Use the data for research only, and pass it to nobody.
2. Take part in one team only.
3. Do not look for the test labels.
"""
_OPENING = """\
# Everything here is a guess from the files in this folder. Correct it, and then run
# `affectboard check` on the folder to see what participants will and will not get."""
_CLOSING = """\
# To hand out other files, such as features or a starter kit:
# [[downloads]]
# name = "starter-kit"
# path = "kit"
"""


def start_challenge(folder: Path) -> list[Path]:
    """Write challenge.toml, and sample terms if there are none. Returns the new files."""
    if not folder.is_dir():
        raise ChallengeError(Problem("missing_file", f"{folder} is not a folder"))
    if (folder / FILE_NAME).exists():
        fix = "Check it with `affectboard check`, or move it away to start afresh."
        raise ChallengeError(Problem("file_exists", f"{folder / FILE_NAME} exists already", fix))
    tracks = guess_tracks(Survey(folder, Choices()))
    if not tracks:
        fix = "Add a table with a header, and columns for the id, the split and the labels."
        raise ChallengeError(Problem("no_labels", f"No labels were found in {folder}", fix))
    texts = {folder / FILE_NAME: definition_text(folder.resolve().name, tracks, Choices())}
    if not (folder / EULA).exists():
        texts[folder / EULA] = SAMPLE_TERMS
    for path, text in texts.items():
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    return list(texts)


def splits_of(tracks: list[TrackGuess], choices: Choices) -> dict[str, str]:
    """Those of all tracks, by their spellings."""
    splits: dict[str, str] = {}
    for track in tracks:
        own = track.data["splits"].value
        assert isinstance(own, dict)
        splits |= own
    return {name: choices.splits.get(name, split) for name, split in splits.items()}


def definition_text(name: str, tracks: list[TrackGuess], choices: Choices) -> str:
    """The whole file. `name` is the folder's."""
    splits = splits_of(tracks, choices)
    for track in tracks:
        track.data = {key: guess for key, guess in track.data.items() if key != "splits"}
    shared = {
        key: guess
        for key, guess in tracks[0].data.items()
        if all(track.data.get(key) == guess for track in tracks)
    }
    if choices.public_labels:
        shared["public_labels"] = Guess(True, "The test labels are no secret.")
    title = choices.title or name
    top = {"slug": Guess(choices.slug or slug_of(title, "challenge")), "title": Guess(title)}
    top["eula"] = Guess(EULA, "The terms that participants sign.")
    blocks = [_block(_OPENING, top)]
    if shared:
        blocks.append(_block("[data]", shared))
    if unusual := _unusual_splits(splits):
        blocks.append(_block("[data.splits]", unusual))
    if len({track.keys["labels"].value for track in tracks}) < len(tracks):
        blocks.append(
            "# Delete the tracks that you do not want. To rank several in one file, by a formula,\n"
            "# make them the [[tracks.parts]] of one track."
        )
    for track in tracks:
        blocks.append(_block("[[tracks]]", {"slug": Guess(track.name)} | track.keys))
        if differing := {key: guess for key, guess in track.data.items() if key not in shared}:
            blocks.append(_block("[tracks.data]", differing))
    phase = {"slug": Guess(TEST), "split": Guess(TEST)}
    why = "Without this, the phase is open and its inputs are handed out at once."
    phase["opens"] = Guess("2030-06-01T00:00:00Z", why, used=False)
    if choices.closes:
        phase["closes"] = Guess(choices.closes.isoformat())
    return "\n\n".join([*blocks, _block("[[phases]]", phase), _CLOSING])


def _unusual_splits(splits: dict[str, str]) -> Guesses:
    spellings: dict[str, list[str]] = {}
    for spelling, split in splits.items():
        if USUAL.spelled(spelling) != split:
            spellings.setdefault(split, []).append(spelling)
    keys = {}
    for split, names in spellings.items():
        why = "Guessed from its name or size. Participants get these labels, so make sure."
        if split == TEST:
            why = "Guessed from its name or size. These labels are withheld."
        elif split == UNLABELLED:
            why = "Participants get these items without labels."
        elif split == IGNORED:
            why = "Nobody gets these items."
        elif split not in SPLITS:
            why = "One more test set, which needs a phase. Or call it validation, or ignored."
        keys[split] = Guess(names, why)
    return keys


def _block(heading: str, keys: Guesses) -> str:
    lines = (line for key, guess in keys.items() for line in _lines(key, guess))
    return "\n".join([heading, *lines])


def _lines(key: str, guess: Guess) -> Iterator[str]:
    yield from textwrap.wrap(guess.why, _WIDTH, initial_indent="# ", subsequent_indent="# ")
    lines = [f"{key} = {_toml(guess.value)}"]
    if len(lines[0]) > _WIDTH - 2 and isinstance(guess.value, list):
        lines = [f"{key} = [", *(f"    {_toml(one)}," for one in guess.value), "]"]
    yield from lines if guess.used else (f"# {line}" for line in lines)


def _toml(value: object) -> str:
    """Texts, numbers and lists of them are written as in JSON, which tomli-w would spread out."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
