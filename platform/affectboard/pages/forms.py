import re
from typing import Any

from django import forms
from django.http import HttpRequest

from ..accounts.models import User
from ..runtime.appearance import clean_name
from ..runtime.errors import Invalid
from ..runtime.sizes import DOCUMENT_MB
from ..web.edits import EditForm


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=200, label="Full name", widget=forms.TextInput(attrs={"autocomplete": "name"})
    )

    def clean_name(self) -> str:
        try:
            return clean_name(self.cleaned_data["name"], "name")
        except Invalid as invalid:
            raise forms.ValidationError(str(invalid)) from None


class SignupNameForm(NameForm):
    field_order = ["name", "email"]

    def signup(self, request: HttpRequest, user: User) -> None:
        came_from = re.match(r"/c/([a-z0-9_-]{1,50})/", request.POST.get("next", ""))
        user.name = self.cleaned_data["name"]
        user.came_for = came_from[1] if came_from else ""
        user.save()


class ProfileForm(NameForm, EditForm):
    mail_scores = forms.BooleanField(required=False, label="Mail me when a file of mine is scored")


class DeletionForm(forms.Form):
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}),
    )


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


class UploadForm(forms.Form):
    file = forms.FileField(
        allow_empty_file=True,
        label="Predictions",
        help_text="A CSV, xlsx or Parquet file; it may be zipped or gzipped.",
    )
    description = forms.CharField(
        max_length=500, required=False, help_text="A note for your team and the organizers."
    )


class ArchiveForm(UploadForm):
    file = forms.FileField(
        allow_empty_file=True,
        label="Archive",
        help_text="A zip or tar.gz, or one table with the columns of several tracks.",
    )
