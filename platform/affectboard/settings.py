"""Django's settings, from the environment.

With nothing set, a safe site for one machine results.
"""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ

from affectboard_scoring.sandbox import DEFAULT_IMAGE

from . import home
from .mail_url import mail_settings


def _given(name: str, default: str = "") -> str:
    """A variable exactly as it is set. django-environ would take `$x` for another one's name."""
    return os.environ.get(name) or default


def _require_encoded_password(name: str) -> None:
    """Else a library would take the password's start for a port, and print it."""
    address = _given(name)
    if re.match(r"[\w+]+://[^/?#@\[]*:(?!\d+[/?#])[^/?#@]*[/?#].*@", address):
        raise SystemExit(f"In the password of {name}, write / as %2F, ? as %3F and # as %23.")


for _name in ("DATABASE_URL", "CELERY_BROKER_URL", "EMAIL_URL"):
    _require_encoded_password(_name)

PACKAGE = Path(__file__).parent
HOME = home.open_home()

DEBUG = environ.Env.parse_value(_given("AFFECTBOARD_DEBUG", "0"), bool)
SECRET_KEY = _given("SECRET_KEY") or home.secret_key(HOME)
SITE_URL: str = (_given("AFFECTBOARD_URL") or home.last_address(HOME)).rstrip("/")
_site = urlsplit(SITE_URL)
ALLOWED_HOSTS = [_site.hostname, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_site.scheme}://{_site.netloc}"]
MAX_UPLOAD_MB: int = int(_given("AFFECTBOARD_MAX_UPLOAD_MB", "256"))
MAX_TRANSFER_MB: int = int(_given("AFFECTBOARD_MAX_TRANSFER_MB", "10000"))
TEAM_CODE_GB: float = float(_given("AFFECTBOARD_TEAM_CODE_GB", "50"))
WEB_THREADS: int = int(_given("AFFECTBOARD_THREADS", "32"))
CACHE_GB: float = float(_given("AFFECTBOARD_CACHE_GB", "50"))

ENGINE: str = _given("AFFECTBOARD_ENGINE").strip()
IMAGES: list[str] = _given("AFFECTBOARD_IMAGES").replace(",", " ").split() or [DEFAULT_IMAGE]
GPUS: str = _given("AFFECTBOARD_GPUS").replace(" ", "")
MAX_MEMORY_GB: float = float(_given("AFFECTBOARD_MAX_MEMORY_GB", "16"))
MAX_MINUTES: float = float(_given("AFFECTBOARD_MAX_MINUTES", "240"))
MAX_CORES: int = int(_given("AFFECTBOARD_MAX_CORES", "8"))
METRICS_TOKEN: str = _given("AFFECTBOARD_METRICS_TOKEN")

_backups = _given("AFFECTBOARD_BACKUPS", home.BACKUPS)
BACKUP_FOLDER = None if _backups.lower() == "off" else HOME / Path(_backups).expanduser()
BACKUPS_KEPT: int = max(int(_given("AFFECTBOARD_BACKUPS_KEPT", "7")), 1)
BACKUP_HOURS: float = float(_given("AFFECTBOARD_BACKUP_HOURS", "24"))

ALLAUTH_TRUSTED_PROXY_COUNT = int(_given("AFFECTBOARD_PROXIES", "0"))
if ALLAUTH_TRUSTED_PROXY_COUNT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if _site.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    # Without the proxy's header it would loop.
    SECURE_SSL_REDIRECT = bool(ALLAUTH_TRUSTED_PROXY_COUNT)
    SECURE_REDIRECT_EXEMPT = [r"^(healthz|readyz|metrics)$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # Django asks for HSTS on subdomains and in browsers' lists, but other hosts are not ours.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "affectboard.runtime",
    "affectboard.backups",
    "affectboard.accounts",
    "affectboard.challenges",
    "affectboard.transfers",
    "affectboard.errands",
    "affectboard.participation",
    "affectboard.submissions",
    "affectboard.papers",
    "affectboard.training",
    "affectboard.website",
    "affectboard.questions",
    "affectboard.glance",
    "affectboard.leaderboards",
    "affectboard.programs",
    "affectboard.loading",
    "affectboard.drafting",
    "affectboard.web",
    "affectboard.repeats",
    "affectboard.cli",
    "affectboard.demo",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.orcid",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "affectboard.web.middleware.GuardMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "affectboard.repeats.middleware.RepeatMiddleware",  # outside all that sets a cookie
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "affectboard.web.returning.ReturnMiddleware",
    "affectboard.web.sign_in_limits.SignInLimitMiddleware",
]
ROOT_URLCONF = "affectboard.urls"
FORM_RENDERER = "affectboard.web.forms.Renderer"
CSRF_FAILURE_VIEW = "affectboard.pages.errors.stale_form"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "affectboard.web.template_tags",
                "django.contrib.humanize.templatetags.humanize",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step
TIME_ZONE = "UTC"
USE_I18N = False
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

_database: dict[str, Any]
if _given("DATABASE_URL"):
    _database = environ.Env.db_url_config(_given("DATABASE_URL"))
    if "sqlite" in _database["ENGINE"]:
        _database = home.sqlite_settings(Path(_database["NAME"]))
    else:
        _database["OPTIONS"] = {"connect_timeout": 5, **_database.get("OPTIONS", {})}
else:
    _database = home.sqlite_settings(HOME / home.DATABASE)
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
# Only allauth's rate limits live here; the database makes them hold across processes and machines.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "core_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

_bucket = urlsplit(_given("AFFECTBOARD_STORAGE_URL"))
STORAGES = {
    "default": (
        {
            "BACKEND": "affectboard.runtime.s3.BucketStorage",
            "OPTIONS": {"bucket_name": _bucket.netloc, "location": _bucket.path.strip("/")},
        }
        if _bucket.netloc
        else {
            "BACKEND": "affectboard.runtime.storage.FolderStorage",
            "OPTIONS": {"location": HOME / home.FILES},
        }
    ),
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
# Only the operator knows whether participants can reach the bucket, and at which address.
STORAGE_PUBLIC_URL: str = _given("AFFECTBOARD_STORAGE_PUBLIC_URL")
DATA_UPLOAD_MAX_NUMBER_FILES = 5  # each takes an open file
FILE_UPLOAD_TEMP_DIR = HOME / "scratch"
FILE_UPLOAD_MAX_MEMORY_SIZE = 256_000  # a rush of uploads waits on disk, not in memory

MAIL_IS_PRINTED = not _given("EMAIL_URL")
vars().update(mail_settings(_given("EMAIL_URL", "consolemail://")))
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = _given("EMAIL_FROM") or f"Affectboard <noreply@{_site.hostname}>"

BROKER_URL: str = _given("CELERY_BROKER_URL", "filesystem://localhost")

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
ACCOUNT_ADAPTER = "affectboard.web.account_adapter.AccountAdapter"
ACCOUNT_PASSWORD_RESET_TOKEN_GENERATOR = "affectboard.accounts.link_tokens.LinkTokens"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_SIGNUP_FORM_CLASS = "affectboard.pages.forms.SignupNameForm"
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Affectboard] "
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_REAUTHENTICATION_REQUIRED = True  # whoever changes the address can reset the password
ACCOUNT_LOGIN_ON_EMAIL_CONFIRMATION = True
ACCOUNT_LOGIN_ON_PASSWORD_RESET = True
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_DEFAULT_HTTP_PROTOCOL = _site.scheme
# allauth turns away requests that meet at one counter, as a classroom's do. So it keeps only
# the counters of single accounts, and web/sign_in_limits.py has those of network addresses.
ACCOUNT_RATE_LIMITS = {
    "login": None,
    "signup": None,
    "reset_password": "5/m/key",
    "reset_password_from_key": None,
    "login_failed": "5/5m/key",  # wrong two-factor codes
}
MFA_TOTP_ISSUER = "Affectboard"
SOCIALACCOUNT_AUTO_SIGNUP = False
SOCIALACCOUNT_PROVIDERS: dict[str, Any] = {}
if _given("ORCID_CLIENT_ID"):
    _orcid = {"client_id": _given("ORCID_CLIENT_ID"), "secret": os.environ["ORCID_CLIENT_SECRET"]}
    SOCIALACCOUNT_PROVIDERS["orcid"] = {"APP": _orcid}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "()": "affectboard.runtime.logs.Formatter",
            "fmt": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "affectboard": {"level": _given("AFFECTBOARD_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
