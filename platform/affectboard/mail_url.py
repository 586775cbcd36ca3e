"""Django's mail settings, from EMAIL_URL."""

from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

_TLS_PORT = 465  # TLS from the first byte, which Django calls SSL
_STARTTLS_PORTS = (25, 587, 2525, 2587)
_USUAL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": _TLS_PORT, "smtp+ssl": _TLS_PORT}
_FORM = (
    "EMAIL_URL must look like smtps://USER:PASSWORD@HOST:465 or smtp+tls://USER:PASSWORD@HOST:587. "
    "Percent-encode any / ? # [ ] or % in the user and the password."
)


def mail_settings(url: str) -> dict[str, Any]:
    """django-environ takes `smtps` for STARTTLS, and so waits in vain for a greeting on 465."""
    try:
        given, parts = environ.Env.email_url_config(url), urlsplit(url)
    except (ValueError, ImproperlyConfigured):
        raise ImproperlyConfigured(_FORM) from None  # theirs would quote a piece of the password
    if parts.scheme not in _USUAL_PORTS:
        return given
    if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        raise ImproperlyConfigured(_FORM)

    def asked(name: str) -> bool:
        return environ.Env.parse_value(str(given.get(name)), bool)

    port = parts.port or _USUAL_PORTS[parts.scheme]
    at_once = (
        asked("EMAIL_USE_SSL")
        or port == _TLS_PORT
        or (parts.scheme == "smtps" and port not in _STARTTLS_PORTS)
    )
    return given | {
        "EMAIL_PORT": port,
        "EMAIL_USE_SSL": at_once,
        "EMAIL_USE_TLS": asked("EMAIL_USE_TLS") and not at_once,
    }
