import ipaddress
import ssl

import pytest
from aiosmtpd.smtp import AuthResult
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.core.exceptions import ImproperlyConfigured
from django.core.mail import send_mail

from affectboard.mail_url import mail_settings
from tests.support.services import Mailbox, free_port
from tests.support.world import hours


@pytest.mark.parametrize(
    ("url", "port", "at_once", "starttls"),
    [
        ("smtps://u:p@host:465", 465, True, False),
        ("smtps://u:p@host", 465, True, False),
        ("smtp+ssl://u:p@host", 465, True, False),
        ("smtp+tls://u:p@host:465", 465, True, False),
        ("smtp://u:p@host:465", 465, True, False),
        ("smtps://u:p@host:587", 587, False, True),
        ("smtp+tls://u:p@host", 587, False, True),
        ("smtp://host:587?EMAIL_USE_TLS=True", 587, False, True),
        ("smtp://host?EMAIL_USE_TLS=False", 25, False, False),
    ],
)
def test_each_form_gets_the_encryption_that_its_port_speaks(url, port, at_once, starttls):
    found = mail_settings(url)
    assert [found[f"EMAIL_{name}"] for name in ("PORT", "USE_SSL", "USE_TLS")] == [
        port,
        at_once,
        starttls,
    ]


@pytest.mark.parametrize(
    "url",
    ["smtps://u:secret/x@host", "smtps://u:12#secret@host", "mail://u:secret@host", "smtp://"],
)
def test_a_faulty_address_is_explained_without_its_password(url):
    with pytest.raises(ImproperlyConfigured, match="Percent-encode") as raised:
        mail_settings(url)
    assert "secret" not in str(raised.value)


@pytest.fixture
def certified(tmp_path):
    """A server's TLS context for 127.0.0.1. Its certificate is in `tmp_path`."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=mail")
    host = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, hours(-1), hours(1))
    certificate = certificate.add_extension(host, critical=False).sign(key, hashes.SHA256())
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (tmp_path / "mail.pem").write_bytes(certificate.public_bytes(Encoding.PEM) + private)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "mail.pem")
    return context


@pytest.mark.filterwarnings("ignore:Requiring AUTH|Session.login_data")
@pytest.mark.parametrize("scheme", ["smtps", "smtp+ssl", "smtp+tls"])
def test_mail_reaches_a_server_over_tls(scheme, certified, settings, monkeypatch, tmp_path):
    def knows(server, session, envelope, mechanism, given):
        return AuthResult(success=tuple(given) == (b"me@example.org", b"p/w+%"))

    port = free_port()
    options = {"authenticator": knows, "auth_required": True} | (
        {"tls_context": certified, "require_starttls": True}
        if scheme == "smtp+tls"
        else {"ssl_context": certified, "auth_require_tls": False}  # which means STARTTLS
    )
    url = f"{scheme}://me@example.org:p%2Fw+%25@127.0.0.1:{port}"
    for name, value in mail_settings(url).items():
        setattr(settings, name, value)
    with Mailbox(port, **options) as mailbox:
        with pytest.raises(ssl.SSLCertVerificationError):
            send_mail("Hello", "Not to a stranger", None, ["you@example.org"])
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "mail.pem"))
        send_mail("Hello", "It works", None, ["you@example.org"])
    assert [text.strip() for text in mailbox.texts_to("you@example.org")] == ["It works"]
