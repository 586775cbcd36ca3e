import re

from django import forms
from django.http import HttpRequest

from ..core.edits import EditForm
from ..core.errors import Invalid
from ..core.text import clean_line
from .models import User


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=200, label="Full name", widget=forms.TextInput(attrs={"autocomplete": "name"})
    )

    def clean_name(self) -> str:
        try:
            return clean_line(self.cleaned_data["name"], "name")
        except Invalid as invalid:
            raise forms.ValidationError(str(invalid)) from None


class SignupNameForm(NameForm):
    field_order = ["name", "email"]

    def signup(self, request: HttpRequest, user: User) -> None:
        came_from = re.match(r"/c/([a-z0-9_-]{1,50})/", request.POST.get("next", ""))
        user.name, user.came_for = self.cleaned_data["name"], came_from[1] if came_from else ""
        user.save()


class ProfileForm(NameForm, EditForm):
    mail_scores = forms.BooleanField(required=False, label="Mail me when a file of mine is scored")
