"""Say in words what a track's prediction file must hold."""

from dataclasses import dataclass, replace

from ..contract.problems import listed
from ..data.manifest import Manifest
from ..kinds import kind_of
from ..kinds.free import Free
from ..kinds.kind import AnyKind
from ..layouts.clock import ROWS
from ..layouts.frame_tables import FrameTables
from ..metrics.metric import CLASS_PROBABILITIES, CLASSES, NUMBERS, PROBABILITIES, SCORES, YES_OR_NO
from .predictions import template

# By the first of these that a kind offers to its metrics.
_CELLS = {
    CLASS_PROBABILITIES: "each class's probability; those of a row add up to 1",
    PROBABILITIES: "the probability of a yes, from 0 to 1",
    SCORES: "a score on any scale, which is higher where a yes is likelier",
    YES_OR_NO: "1 for yes, or 0 for no",
    NUMBERS: "a number",
}


@dataclass(frozen=True)
class Instructions:
    """Sentences for participants. They name no item."""

    rows: str
    header: str  # the template's first line
    cells: list[str]
    other_forms: list[str]


def instructions(manifest: Manifest) -> Instructions:
    """For one track and split."""
    kind = kind_of(manifest)
    parts = [kind.part(part["slug"])[0] for part in manifest.options.get("parts", [])]
    layout = kind.layout
    of_split = f"{len(manifest.ids):,} {layout.item_word} of the {manifest.split} split"
    if isinstance(layout, FrameTables):
        rows = f"One row for each frame of the {of_split}: {manifest.rows:,} rows in all."
        rows += f" {layout.clock.advice(manifest.steps)}"
        forms = _frame_forms(layout, manifest)
    else:
        rows = f"One row for each of the {of_split}, in any order."
        if len(manifest.id_columns) > 1:
            rows += f" The columns {listed(manifest.id_columns)} together tell a row's item."
        forms = _item_forms(kind, manifest)
    cells = [sentence for part in parts or [kind] for sentence in _cells(part)]
    return Instructions(rows, _header(manifest), cells, forms)


def _header(manifest: Manifest) -> str:
    no_items = replace(
        manifest,
        ids=manifest.ids[:0],
        frames=manifest.frames[:0],
        starts=manifest.starts[:0],
        steps=manifest.steps[:0],
    )
    return template(no_items).partition("\n")[0].strip()


def _cells(kind: AnyKind) -> list[str]:
    """Nothing for a kind whose cells are of a new sort."""
    under = f"Under {listed(kind.targets, 12)}, give"
    if isinstance(kind, Free):
        return [f"{under} a text of up to {kind.options.longest:,} characters."]
    if kind.offers[:1] == (CLASSES,):
        sentence = f"{under} one of these classes: {listed(kind.classes)}."
        first = kind.options.as_table().get("first_class_number")
        if first is not None:
            sentence += f" Its number will do too, counting from {first} in that order."
        return [sentence]
    return [f"{under} {what}." for offer, what in _CELLS.items() if offer in kind.offers][:1]


def _item_forms(kind: AnyKind, manifest: Manifest) -> list[str]:
    forms = []
    if kind.options.headerless:
        forms.append("The header may be left out, if the columns are in this order.")
    if manifest.by_position:
        forms.append("The ids may be left out, if the rows are in the template's order.")
    return forms


def _frame_forms(layout: FrameTables, manifest: Manifest) -> list[str]:
    form = "You can also send a zip with a file for each recording, called after it."
    if layout.clock.unit == ROWS:
        form += " Such a file needs no frame numbers, if its rows are in order."
    if len(manifest.targets) > 1:
        form += " The zip may have a folder for each target."
    return [form]
