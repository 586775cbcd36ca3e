import socket
import sys

import pytest

from affectboard.runtime.sizes import PIECE
from affectboard.server.clients import Client


@pytest.mark.skipif(sys.platform != "linux", reason="only conda's Python for Linux lacks the name")
def test_a_python_that_lacks_the_name_still_limits_what_waits_for_a_reader(monkeypatch):
    option = getattr(socket, "TCP_NOTSENT_LOWAT", 25)
    monkeypatch.delattr(socket, "TCP_NOTSENT_LOWAT", raising=False)
    with Client(socket.socket()) as client:
        assert client.getsockopt(socket.IPPROTO_TCP, option) == 4 * PIECE
