"""A form with a field for each thing that the organizers ask."""

import hashlib
import sys
from collections.abc import Mapping
from typing import Any

from django import forms

from ..runtime.text import clean_line
from ..submissions.answers import LONGEST_ANSWER, Answers
from .edits import EditForm
from .forms import text_area


def field_name(label: str) -> str:
    """It holds when fields are added or reordered while a page is open."""
    return f"answer_{hashlib.sha256(label.encode()).hexdigest()[:12]}"


class _AnswerField(forms.CharField):
    def to_python(self, value: Any) -> str:
        """As the rules will see it, so that an answer of invisible marks is a missing one."""
        text = super().to_python(value) or ""
        return clean_line(text, "answer", sys.maxsize, required=False)  # Django checks the length


class AnswersForm(EditForm):
    def __init__(self, *args: Any, labels: list[str], answers: Answers, **options: Any) -> None:
        super().__init__(*args, **options)
        self.labels = {field_name(label): label for label in labels}
        for name, label in self.labels.items():
            self.fields[name] = _AnswerField(
                label=label, max_length=LONGEST_ANSWER, widget=text_area(2)
            )
        self.initial = {**self.initial, **self.values(answers)}
        if self.shown:  # a field that is newer than the page must be filled in too
            self.shown = self.digests(self.values({})) | self.shown

    def values(self, answers: Answers) -> dict[str, str]:
        """By the fields' names."""
        return {name: answers.get(label, "") for name, label in self.labels.items()}

    def answers(self, values: Mapping[str, Any]) -> Answers:
        """By label, of those that `values` has."""
        return {label: values[name] for name, label in self.labels.items() if name in values}
