"""Write the challenge folder."""

import re
import tempfile
import wave
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from affectboard_scoring import Problem, Refusal, load_challenge
from affectboard_scoring.challenge.definition_file import FILE_NAME
from affectboard_scoring.contract.arrays import Floats, Ints
from affectboard_scoring.contract.problems import counted, listed
from affectboard_scoring.contract.splits import TEST
from affectboard_scoring.tables.writing import csv_text, number_cells

from ..media.clips import Clips
from ..media.decoding import FULL_SCALE, RATE, REMEDIES, VERY_SHORT
from ..workspace import Progress, Workspace
from .corpus import Columns, Corpus, read_corpus
from .duplicates import duplicate_pairs
from .splits import split_speakers

SOURCES = "sources.csv"
_SPLITS = ("Train", "Val", "Test")
_PRIVATE_SHARE = 0.5
_ITEMS = "labels/data_info.csv"
_PRIVATE = "Half of the test speakers form a private part, which decides the final ranking."
_NOT_PRIVATE = "The test split has no private part, which needs two speakers with labels."
_TERMS = """# Terms of taking part

1. I will use the data for this challenge only, and not pass it on.
2. I will not try to identify a speaker.
3. I will not label the test clips by ear or seek their labels elsewhere.
4. I take part in one team only.
"""


@dataclass(frozen=True)
class Plan:
    """The organizer's choices: the columns, each split's share, and the title."""

    columns: Columns
    shares: Sequence[float] = (0.6, 0.2, 0.2)
    title: str | None = None
    seed: int | None = None  # whoever knows it, and the source corpus, can undo the shuffle


@dataclass
class _Assignment:
    """The clips that are kept, in the order of their new ids."""

    rows: Ints  # in the table
    speakers: Ints
    splits: Ints

    @property
    def names(self) -> list[str]:
        return [
            f"{number:0{max(5, len(str(len(self.rows))))}d}"
            for number in range(1, len(self.rows) + 1)
        ]

    def pick(self, cells: Sequence[Any]) -> list[Any]:
        return [cells[row] for row in self.rows]


def prepare_challenge(
    audio: Path,
    table: Path,
    out: Path,
    plan: Plan,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> list[str]:
    """Returns the lines of a report. `out` appears whole or not at all."""
    out = out.resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise Refusal(Problem("not_empty", f"{out} already holds something", "Name a new folder."))
    if not all(0 < share < np.inf for share in plan.shares):
        cause = "Each split needs a share above zero"
        fix = "Write, say, --shares 60 20 20."
        raise Refusal(Problem("bad_option", cause, fix))
    corpus = read_corpus(audio, table, plan.columns)
    sources = corpus.sources
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as scratch:
        clips = Clips(corpus.files, Workspace(Path(scratch), on_progress=on_progress))
        draft = Path(scratch) / "draft"
        clips.open_all()
        assigned = _assign(corpus, _usable_rows(corpus, clips, sources), plan)
        _write_audio(clips, assigned, draft / "audio")
        tracks = _write_tables(corpus, assigned, sources, draft)
        data = {
            "items": _ITEMS,
            "group": "Speaker",
            "attributes": list(corpus.attributes),
            "audio": "audio",
        }
        definition: dict[str, Any] = {
            "slug": _slug(out.name, "challenge"),
            "title": plan.title or out.name,
            "eula": "EULA.md",
            "data": data,
        }
        (draft / "EULA.md").write_text(_TERMS, encoding="utf-8")
        phase = _test_phase(corpus, assigned)
        definition |= {"tracks": tracks, "phases": [phase]}
        (draft / FILE_NAME).write_text(tomli_w.dumps(definition), encoding="utf-8")
        load_challenge(draft).verify()
        report = [
            *_summary(corpus, assigned, tracks),
            _PRIVATE if "private_share" in phase else _NOT_PRIVATE,
            *_warnings(corpus, assigned, clips, sources),
        ]
        if out.exists():
            out.rmdir()
        draft.rename(out)
    return report


def _usable_rows(corpus: Corpus, clips: Clips, sources: list[str]) -> Ints:
    rows = np.flatnonzero(clips.audible())
    count = len({corpus.speakers[row] for row in rows})
    if count < len(_SPLITS):
        cause = f"There is audio that can be used from {counted(count, 'speaker', 'speakers')}"
        too_few = Problem("few_speakers", cause, "Three splits need three speakers.")
        raise Refusal(*clips.problems(sources), too_few)
    return rows


def _assign(corpus: Corpus, usable: Ints, plan: Plan) -> _Assignment:
    random = np.random.default_rng(plan.seed)
    in_order = sorted(usable, key=lambda row: Path(corpus.sources[row]))
    rows = random.permutation(in_order).astype(np.int64)
    names, speakers = np.unique([corpus.speakers[row] for row in rows], return_inverse=True)
    speakers = random.permutation(len(names))[speakers]
    strata = [np.zeros(len(rows)), *(_thirds(scores[rows]) for scores in corpus.scores.values())]
    strata += [np.array([cells[row] or "" for row in rows]) for cells in corpus.classes.values()]
    counts = np.hstack([_crosstab(speakers, stratum) for stratum in strata])
    return _Assignment(rows, speakers, split_speakers(counts, plan.shares, random)[speakers])


def _thirds(scores: Floats) -> Floats:
    return np.where(
        np.isnan(scores), -1, np.searchsorted(np.nanquantile(scores, [1 / 3, 2 / 3]), scores)
    )


def _crosstab(speakers: Ints, stratum: Floats) -> Floats:
    values, columns = np.unique(stratum, return_inverse=True)
    counts = np.zeros((speakers.max() + 1, len(values)))
    np.add.at(counts, (speakers, columns), 1)
    return counts


def _write_audio(clips: Clips, assigned: _Assignment, folder: Path) -> None:
    """From bare samples and in the order of the ids, so that tags and file times tell nothing."""
    folder.mkdir(parents=True)
    for done, (name, row) in enumerate(zip(assigned.names, assigned.rows.tolist(), strict=True)):
        clips.workspace.report("Writing audio", done, len(assigned.rows))
        with wave.open(str(folder / f"{name}.wav"), "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(RATE)
            file.writeframes((clips[row] * FULL_SCALE).astype(np.int16).tobytes())


def _write_tables(
    corpus: Corpus, assigned: _Assignment, sources: list[str], folder: Path
) -> list[dict[str, Any]]:
    leading = {
        "File_ID": [f"[{name}]" for name in assigned.names],
        "Split": [_SPLITS[split] for split in assigned.splits],
    }

    def write(path: str, columns: dict[str, list[Any]]) -> None:
        (folder / path).write_text(
            csv_text([*leading, *columns], [*leading.values(), *columns.values()]), "utf-8"
        )

    (folder / "labels").mkdir()
    write(SOURCES, {"Source": assigned.pick(sources)})
    attributes = {name: assigned.pick(cells) for name, cells in corpus.attributes.items()}
    write(
        _ITEMS,
        {"Speaker": [f"Speaker_{speaker + 1}" for speaker in assigned.speakers], **attributes},
    )
    scores = {name: number_cells(values[assigned.rows]) for name, values in corpus.scores.items()}
    drafts: list[tuple[str, dict[str, list[Any]], dict[str, Any]]] = []
    if scores:
        drafts.append(("scores", scores, {"kind": "regression", "metrics": ["ccc", "pcc", "rmse"]}))
    for name, cells in corpus.classes.items():
        keys = {
            "kind": "classification",
            "classes": sorted(set(filter(None, assigned.pick(cells)))),
        }
        drafts.append((name, {name: assigned.pick(cells)}, keys | {"metrics": ["uar", "accuracy"]}))
    tracks: list[dict[str, Any]] = []
    for number, (title, columns, keys) in enumerate(drafts, 1):
        slug = _slug(title, "track")
        if slug in ("data", *(track["slug"] for track in tracks)):
            slug += f"-{number}"
        gaps = {"missing_labels": True} if any(None in cells for cells in columns.values()) else {}
        path = f"labels/{slug}_info.csv"
        write(path, columns)
        tracks.append(
            {"slug": slug, "title": title, "labels": path, "targets": list(columns), **keys, **gaps}
        )
    return tracks


def _test_phase(corpus: Corpus, assigned: _Assignment) -> dict[str, Any]:
    """Scores on a private part are not shown, so repeated uploads cannot probe its labels."""
    labelled = [np.array([cell is not None for cell in cells]) for cells in corpus.classes.values()]
    if corpus.scores:
        labelled.append(np.isfinite(list(corpus.scores.values())).sum(axis=0) > 0)
    in_test = assigned.splits == _SPLITS.index("Test")
    fewest = min(len(set(assigned.speakers[in_test & known[assigned.rows]])) for known in labelled)
    return {"slug": TEST, "private_share": _PRIVATE_SHARE} if fewest > 1 else {"slug": TEST}


def _slug(text: str, otherwise: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-") or otherwise


def _summary(corpus: Corpus, assigned: _Assignment, tracks: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"Track {track['slug']}: {track['kind']} of {listed(track['targets'])}." for track in tracks
    ]
    for place, split in enumerate(_SPLITS):
        in_split = assigned.splits == place
        rows = assigned.rows[in_split]
        speakers = set(assigned.speakers[in_split])
        clips = counted(len(rows), "clip", "clips")
        lines.append(f"{split}: {clips} from {counted(len(speakers), 'speaker', 'speakers')}.")
        for name, cells in corpus.classes.items():
            if absent := set(filter(None, assigned.pick(cells))) - {cells[row] for row in rows}:
                lines.append(f"{split} has no clip whose {name} is {listed(sorted(absent))}.")
    return lines


def _warnings(corpus: Corpus, assigned: _Assignment, clips: Clips, sources: list[str]) -> list[str]:
    lines = []
    for row, fault in clips.faults.items():
        remedy = REMEDIES[fault] if fault == VERY_SHORT else "left out"
        lines.append(f"{sources[row]} is {fault}: {remedy}.")
    if corpus.ignored:
        lines.append(f"These columns are not used: {listed(corpus.ignored)}.")
    if corpus.unlisted:
        unlisted = counted(corpus.unlisted, "audio file is", "audio files are")
        lines.append(f"{unlisted} not in the table: left out.")
    split_of = {
        row: _SPLITS[split]
        for row, split in zip(assigned.rows.tolist(), assigned.splits, strict=True)
    }
    return lines + sorted(
        f"Duplicate audio across splits: {sources[one]} ({split_of[one]}) "
        f"and {sources[other]} ({split_of[other]})."
        for one, other in map(sorted, duplicate_pairs(clips, list(split_of)))
        if split_of[one] != split_of[other]
    )
