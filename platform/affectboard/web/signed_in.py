from django.http import HttpRequest

from ..accounts.models import User


class SignedInRequest(HttpRequest):
    """For annotating views that only a signed-in person reaches."""

    user: User
