from typing import Any

from allauth.account.adapter import get_adapter
from allauth.account.forms import SignupForm
from allauth.account.models import EmailAddress
from allauth.mfa.base.forms import AuthenticateForm
from allauth.mfa.utils import is_mfa_enabled
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from ninja import Router, Status

from .. import personal_data
from ..accounts.addresses import is_verified
from ..accounts.tokens import issue_token
from ..challenges.models import Challenge
from ..runtime.errors import Denied, Invalid, TooFast
from ..runtime.text import clean_email, clean_line
from ..web.exports import send_account
from ..web.sign_in_limits import SIGN_INS, SIGN_UPS, client_address
from ..web.signed_in import SignedInRequest
from . import schemas
from .schemas import ERRORS

router = Router(tags=["Account"])


class CodeNeeded(Denied):
    code = "code_needed"


def _encodable(password: str) -> str:
    """JSON can hold half of a surrogate pair, which cannot be hashed."""
    return password.encode(errors="replace").decode()


@router.post("/accounts", auth=None, response={202: schemas.Done, **ERRORS})
def sign_up(request: HttpRequest, data: schemas.SignUp) -> Any:
    """Create an account. The reply is the same whether or not the address already has one."""
    SIGN_UPS.spend(client_address(request))
    form = SignupForm({"name": data.name, "email": data.email, "password1": data.password})
    if not form.is_valid():
        raise Invalid(
            " ".join(
                f"{name.rstrip('1')}: {' '.join(errors)}" for name, errors in form.errors.items()
            )
        )
    with transaction.atomic():
        user, _ = form.try_save(request)
        if user:
            slug = clean_line(data.challenge, "challenge", required=False)
            user.came_for = slug if Challenge.objects.filter(slug=slug).exists() else ""
            user.save(update_fields=["came_for"])
            EmailAddress.objects.get(user=user).send_confirmation(request, signup=True)
    return Status(202, {"detail": "Open the link in the mail that is on its way, then sign in."})


@router.post("/tokens", auth=None, response={201: schemas.NewToken, **ERRORS})
def create_token(request: HttpRequest, data: schemas.Credentials) -> Any:
    """Trade an address and password for a token, which is shown only here.

    With two-factor login, add `code`.
    """
    SIGN_INS.spend(client_address(request))
    try:
        password = _encodable(data.password)
        user = get_adapter().authenticate(request, email=clean_email(data.email), password=password)
    except ValidationError as error:
        raise TooFast(error.messages[0]) from None
    if user is None or not user.is_active:
        raise Denied("The address or the password is wrong.")
    if not is_verified(user):
        raise Denied(
            "Confirm your address first, through the link in the mail. "
            "Signing in on the site sends it again."
        )
    if is_mfa_enabled(user):
        if not data.code:
            raise CodeNeeded("This account uses two-factor login: give the code too.")
        if not (form := AuthenticateForm({"code": data.code}, user=user)).is_valid():
            raise Denied(form.errors["code"][0])
    return Status(201, {"token": issue_token(user, data.name)})


@router.get("/tokens", response={200: list[schemas.TokenInfo], **ERRORS})
def list_tokens(request: SignedInRequest) -> Any:
    """Your tokens, without their values."""
    return request.user.tokens.all()


@router.delete("/tokens/{int:id}", response={200: schemas.Done, **ERRORS})
def delete_token(request: SignedInRequest, id: int) -> Any:
    """Revoke a token."""
    get_object_or_404(request.user.tokens, pk=id).delete()
    return {"detail": "The token is revoked."}


@router.get("/me", response={200: schemas.Person, **ERRORS})
def me(request: SignedInRequest) -> Any:
    """Whose token this is."""
    return request.user


@router.get("/me/export", response={200: dict[str, Any], **ERRORS})
def export_me(request: SignedInRequest) -> HttpResponse:
    """All that the site holds about you."""
    return send_account(request.user)


@router.post("/me/delete", response={200: schemas.Done, **ERRORS})
def delete_me(request: SignedInRequest, data: schemas.Password) -> Any:
    """Delete your account; give its password. Signatures, submissions and attempts stay."""
    personal_data.delete_account(request.user, _encodable(data.password))
    return {"detail": "Your account is deleted."}
