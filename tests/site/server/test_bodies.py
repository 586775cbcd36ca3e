"""A request's body, as the web server hands it to Django."""

import contextlib
import io

from django.core.handlers.wsgi import WSGIRequest
from django.utils import timezone

from affectboard.server.bodies import Body
from affectboard.web.forms import received_at


def test_a_form_counts_as_received_before_its_wait_for_a_turn():
    waits_began = []

    @contextlib.contextmanager
    def without_a_turn():
        yield
        waits_began.append(timezone.now())

    form = b"text=" + b"x" * 300_000
    environ = {
        "REQUEST_METHOD": "POST",
        "CONTENT_TYPE": "application/x-www-form-urlencoded",
        "CONTENT_LENGTH": str(len(form)),
        "wsgi.input": io.BytesIO(form),
        "gunicorn.socket": object(),
    }
    with contextlib.closing(Body(environ, without_a_turn)) as body:
        environ["wsgi.input"] = body
        request = WSGIRequest(environ)
        assert waits_began == []  # nothing is read until Django asks
        assert received_at(request) <= waits_began[0]
        assert request.POST["text"] == "x" * 300_000
