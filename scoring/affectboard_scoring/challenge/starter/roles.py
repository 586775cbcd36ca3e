"""Tell which columns of a table name, divide and describe its items. The rest may be labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from ...data.keys import joined
from ...data.own_tables import SPEAKER_NAMES, SPLIT_NAMES
from ...data.paths import EACH_SPLIT
from ...tables.arrow import compute
from ...tables.names import fold
from .choices import ATTRIBUTE, GROUP, ID, LABEL, SPLIT, TEXT, UNUSED, Choices
from .guesses import Guess, Guesses
from .samples import Cells, Sample, as_number
from .split_names import assign_splits, likely_split

_SPLIT_WORDS = "split partition subset set fold usage"
_ID_WORDS = "id file filename name item clip path key uid utt utterance wav video session sample"
_POSITION_WORDS = "start end onset offset time timestamp frame segment turn take index number"
_SPEAKER_WORDS = "speaker spk spkr subject participant actor author user patient"
_ATTRIBUTE_WORDS = "gender sex language lang culture source corpus genre domain duration fps"
_TEXT_WORDS = "text tweet sentence utterance transcript transcription essay review post headline"
_LABEL_WORDS = (
    "label labels class target emotion sentiment score rating gold answer truth category "
    "annotation annotator rater rationale explanation reason"
)
_MOST_SPLITS = 12
_LONGEST_KEY = 4
_MOST_CLASSES = 50


@dataclass(eq=False)
class Table:
    """One of the organizer's, or one for each split."""

    path: str
    sample: Sample
    split: Cells | None = None  # it has no name if the path gives it
    key: list[Cells] = field(default_factory=list)
    group: Cells | None = None
    attributes: list[Cells] = field(default_factory=list)
    texts: list[Cells] = field(default_factory=list)
    remarks: list[Cells] = field(default_factory=list)  # texts that may betray a label
    labels: list[Cells] = field(default_factory=list)
    chosen_splits: dict[str, str] = field(default_factory=dict)  # by their spellings

    def __post_init__(self) -> None:
        self.split = self.split or _split_column(self.sample.columns)
        free = [one for one in self.sample.columns if one is not self.split]
        self.key = self._key(free)
        self.group = self._group(free)
        free = [one for one in free if one not in (*self.key, self.group) and len(one.values) > 1]
        for column in free:
            self._role_of(column, [one for one in free if one is not column]).append(column)

    @property
    def ids(self) -> set[str]:
        """Empty unless one column names the items."""
        return self.key[0].names if len(self.key) == 1 else set()

    @property
    def splits(self) -> dict[str, str]:
        """By their spellings."""
        uses = compute.value_counts(self.split.all).to_pylist() if self.split else []
        guessed = assign_splits({use["values"]: use["counts"] for use in uses if use["values"]})
        return {name: self.chosen_splits.get(name, split) for name, split in guessed.items()}

    def role(self, column: Cells) -> str:
        """What one of its columns is taken for."""
        having: dict[str, Sequence[Cells | None]] = {
            ID: self.key,
            SPLIT: [self.split],
            GROUP: [self.group],
            LABEL: self.labels,
            TEXT: self.texts,
            ATTRIBUTE: self.attributes,
        }
        return next((role for role, columns in having.items() if column in columns), UNUSED)

    def correct(self, choices: Choices) -> None:
        """Put the organizer's word in place of the guesses."""
        self.chosen_splits = choices.splits
        roles = choices.roles.get(self.path)
        if not roles:
            return
        having: dict[str, list[Cells]] = defaultdict(list)
        for column in self.sample.columns:
            having[roles.get(column.name, self.role(column))].append(column)
        if EACH_SPLIT not in self.path:
            self.split = next(iter(having[SPLIT]), None)
        self.group = next(iter(having[GROUP]), None)
        self.key, self.labels = having[ID], having[LABEL]
        self.texts, self.attributes = having[TEXT], having[ATTRIBUTE]
        self.remarks = [one for one in self.remarks if one in having[UNUSED]]

    def _key(self, columns: list[Cells]) -> list[Cells]:
        """Participants get the key of each test item, so nothing that looks like a label is one."""
        for column in sorted(columns, key=lambda one: not one.is_called(_ID_WORDS)):
            named = column.is_called(_ID_WORDS) or column is columns[0]
            wordlike = all(as_number(value) is None for value in column.values)
            if (named or wordlike) and _could_identify(column) and self._is_unique([column]):
                return [column]
        for length, column in enumerate(columns[:-1][:_LONGEST_KEY], 1):
            if not self._could_join_key(column, first=length == 1):
                break
            if self._is_unique(columns[:length]):
                return columns[:length]
        return [one for one in columns[:1] if one.is_called(_ID_WORDS) and _could_identify(one)]

    def _could_join_key(self, column: Cells, first: bool) -> bool:
        """Its values repeat, as classes do, so its name or its splits must speak for it."""
        if column.is_called(_POSITION_WORDS):
            return not first and not column.is_called(_LABEL_WORDS)
        named = column.is_called(f"{_ID_WORDS} {_SPEAKER_WORDS}")
        in_one_split = self.split is not None and column.settles(self.split)
        return _could_identify(column) and (named or in_one_split)

    def _is_unique(self, columns: list[Cells]) -> bool:
        cells = [one.all for one in (*columns, self.split) if one]
        return bool(compute.count_distinct(joined(cells)).as_py() == self.sample.rows)

    def _group(self, columns: list[Cells]) -> Cells | None:
        repeating = [one for one in columns if 1 < one.distinct < self.sample.rows]
        for column in repeating:
            if fold(column.name) in map(fold, SPEAKER_NAMES):
                return column
            if column.words[-1:] in (["id"], column.words[:1]) and column.is_called(_SPEAKER_WORDS):
                return column
        for column in repeating:
            many = self.split and column.distinct > self.split.distinct + 1
            if self.split and many and _could_identify(column) and column.settles(self.split):
                repeats = column.values.total() - len(column.values)
                if repeats > len(column.values) / 2:  # or else it may be chance
                    return column
        return None

    def _role_of(self, column: Cells, others: list[Cells]) -> list[Cells]:
        varied = len(column.values) > min(_MOST_CLASSES, max(column.values.total() / 2, 10))
        if column.is_prose and column.is_called(_TEXT_WORDS) and others:
            # A few phrases that go with the classes are those classes under another name.
            telling = not varied and any(map(column.settles, others))
            return self.remarks if telling or column.is_called(_LABEL_WORDS) else self.texts
        if column.is_called(_ATTRIBUTE_WORDS) and not column.is_called(_LABEL_WORDS):
            return self.attributes
        numbers = sum(as_number(value) is not None for value in column.values)
        if column.is_called("id url start end") and not column.is_called(_LABEL_WORDS):
            return []
        if varied and numbers < len(column.values) / 2:
            return self.remarks if column.is_prose else []
        return self.labels

    def data_keys(self) -> Guesses:
        """What [data] must say about this table."""
        keys: Guesses = {}
        if self.sample.headerless:
            why = "The table has no header. Give its columns better names, here and below."
            keys["header"] = Guess(self.sample.header, why)
        if self.key:
            keys["id"] = Guess(names_of(self.key), "This names an item. Participants get it.")
        else:
            why = "No column names the items, so files must keep the order of the rows."
            keys["by_position"] = Guess(True, why)
        if self.split and self.split.name and fold(self.split.name) not in map(fold, SPLIT_NAMES):
            keys["split_column"] = Guess(self.split.name, "Its values look like splits.")
        if self.texts:
            why = "Participants get these, for the test items too. They must betray no label."
            keys["text"] = Guess(names_of(self.texts), why)
        elif self.remarks:
            why = "Nobody gets these texts. If they are inputs and betray no label, remove the #."
            keys["text"] = Guess(names_of(self.remarks), why, used=False)
        return keys | self.describing_keys()

    def describing_keys(self) -> Guesses:
        """Its group and attributes."""
        keys: Guesses = {}
        if self.group:
            why = "It looks like the speaker or source. Its items are resampled together."
            keys["group"] = Guess(self.group.name, why)
        if self.attributes:
            why = "Going by their names, these describe the items and are not to be predicted."
            keys["attributes"] = Guess(names_of(self.attributes), why)
        return keys


def names_of(columns: list[Cells]) -> list[str]:
    """As the header writes them."""
    return [column.name for column in columns]


def _could_identify(column: Cells) -> bool:
    if column.is_called(_LABEL_WORDS) or column.has_fractions or column.all.null_count:
        return False
    return not column.is_prose or column.is_called("id file filename name path")


def _split_column(columns: list[Cells]) -> Cells | None:
    few = [one for one in columns if 0 < one.distinct <= _MOST_SPLITS]
    for column in few:
        if len(set(map(likely_split, column.values)) - {None}) > 1:
            return column
    return next((one for one in few if one.is_called(_SPLIT_WORDS)), None)
