from typing import Any

from django import forms

from ..core.edits import EditForm
from ..core.middleware import DOCUMENT_MB


class SignForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput)
    name = forms.CharField(max_length=200, label="Your full name")
    affiliation = forms.CharField(max_length=200)
    document = forms.FileField(
        label="The countersigned licence",
        help_text=f"A PDF of up to {DOCUMENT_MB} MB.",
        widget=forms.FileInput(attrs={"accept": ".pdf"}),
    )
    agree = forms.BooleanField(label="I have read this licence and agree to it")

    def __init__(self, *args: Any, countersigned: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if not countersigned:
            del self.fields["document"]


class FoundForm(forms.Form):
    name = forms.CharField(
        max_length=60, label="Team name", help_text="It stands on the public leaderboards."
    )


class TeamForm(FoundForm, EditForm):
    method = forms.CharField(
        max_length=300, required=False, help_text="One line for the leaderboard."
    )
    paper_url = forms.CharField(max_length=300, required=False, label="Link to the paper")
    code_url = forms.CharField(max_length=300, required=False, label="Link to the code")
