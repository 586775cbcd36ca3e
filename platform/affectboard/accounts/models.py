from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    name = models.CharField(max_length=200)
    is_staff = models.BooleanField(default=False)  # may create challenges, and nothing more
    is_active = models.BooleanField(default=True)  # False once deleted
    mail_scores = models.BooleanField(default=True)
    # The challenge whose page led to the sign-up.
    came_for = models.CharField(max_length=50, blank=True)
    # Set while only that challenge's organizer, not a mailed link, has confirmed the address.
    vouched_for = models.CharField(max_length=50, blank=True)
    joined_at = models.DateTimeField(default=timezone.now)

    objects = BaseUserManager["User"]()

    USERNAME_FIELD = EMAIL_FIELD = "email"

    had_password = True  # before the latest `set_password` on this object

    def __str__(self) -> str:
        return self.name

    def set_password(self, raw_password: str | None) -> None:
        self.had_password = self.has_usable_password()
        super().set_password(raw_password)

    @property
    def mailbox(self) -> str:
        """Empty for a deleted account, whose address is a placeholder."""
        return self.email if self.is_active else ""


class ApiToken(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    # A challenge's slug, if it is good for that one only.
    scope = models.CharField(max_length=50, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-pk"]
