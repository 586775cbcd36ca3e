from typing import Any

from django.contrib.auth.management.commands import changepassword

from ....accounts.models import ApiToken


class Command(changepassword.Command):
    help = "Change an account's password, and revoke its API tokens."

    def handle(self, *args: Any, **options: Any) -> str:
        outcome = super().handle(*args, **options)
        revoked, _ = ApiToken.objects.filter(user__email=options["username"]).delete()
        return f"{outcome}. API tokens revoked: {revoked}."
