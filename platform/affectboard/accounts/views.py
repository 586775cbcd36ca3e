from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from .forms import ProfileForm
from .personal_data import export_account
from .signed_in import SignedInRequest
from .tokens import issue_token


def _account_page(
    request: SignedInRequest, form: ProfileForm | None = None, token: str = ""
) -> HttpResponse:
    form = form or ProfileForm(
        initial={"name": request.user.name, "mail_scores": request.user.mail_scores}
    )
    context = {
        "form": form,
        "token": token,
        "site_url": settings.SITE_URL,
        "orcid": bool(settings.SOCIALACCOUNT_PROVIDERS),
    }
    return render(request, "accounts/account.html", context)


@login_required
def account(request: SignedInRequest) -> HttpResponse:
    form = ProfileForm(request.POST) if request.method == "POST" else None
    if form and form.is_valid():
        request.user.name, request.user.mail_scores = (
            form.cleaned_data["name"],
            form.cleaned_data["mail_scores"],
        )
        request.user.save(update_fields=["name", "mail_scores"])
        messages.success(request, "Saved.")
        return redirect("account")
    return _account_page(request, form)


@login_required
@never_cache
def new_token(request: SignedInRequest) -> HttpResponse:
    if request.method != "POST":
        return redirect("account")
    return _account_page(request, token=issue_token(request.user, request.POST.get("name", "")))


@require_POST
@login_required
def revoke_token(request: SignedInRequest, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


@require_safe
@login_required
def account_export(request: SignedInRequest) -> HttpResponse:
    return export_account(request.user)
