"""The page on which people delete their account."""

from django import forms
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from ..core.pages import accepted, posted
from .personal_data import delete_account
from .signed_in import SignedInRequest


class DeletionForm(forms.Form):
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}),
    )


@login_required
def account_delete(request: SignedInRequest) -> HttpResponse:
    form = posted(request, DeletionForm)
    if accepted(form, lambda password: delete_account(request.user, password)):
        logout(request)
        messages.success(request, "Your account is deleted.")
        return redirect("home")
    return render(request, "accounts/delete.html", {"form": form})
