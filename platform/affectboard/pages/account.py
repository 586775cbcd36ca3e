from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from ..accounts.models import User
from ..accounts.tokens import issue_token
from ..personal_data import delete_account
from ..web.edits import edited
from ..web.exports import send_account
from ..web.forms import accepted, posted
from ..web.replies import mark_acted
from ..web.signed_in import SignedInRequest
from .forms import DeletionForm, ProfileForm


def _profile(user: User) -> dict[str, object]:
    return {"name": user.name, "mail_scores": user.mail_scores}


def _account_page(
    request: SignedInRequest, form: ProfileForm | None = None, token: str = ""
) -> HttpResponse:
    form = form or ProfileForm(initial=_profile(request.user))
    context = {
        "form": form,
        "token": token,
        "site_url": settings.SITE_URL,
        "orcid": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }
    return render(request, "accounts/account.html", context)


@login_required
def account(request: SignedInRequest) -> HttpResponse:
    form = posted(request, ProfileForm, initial=_profile(request.user))
    row = User.objects.select_for_update().filter(pk=request.user.pk)
    if edited(request, form, transaction.atomic(), lambda: _profile(row.get()), row.update):
        messages.success(request, "Saved.")
        return redirect("account")
    return _account_page(request, form)


@login_required
@never_cache
def new_token(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    token = issue_token(request.user, request.POST.get("name", ""))
    return mark_acted(_account_page(request, token=token))


@require_POST
@login_required
def revoke_token(request: SignedInRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@require_safe
@login_required
def account_export(request: SignedInRequest) -> HttpResponse:
    return send_account(request.user)


@login_required
def account_delete(request: SignedInRequest) -> HttpResponse:
    form = posted(request, DeletionForm)
    if accepted(form, lambda password: delete_account(request.user, password)):
        logout(request)
        messages.success(request, "Your account is deleted.")
        return redirect("home")
    return render(request, "accounts/delete.html", {"form": form})
