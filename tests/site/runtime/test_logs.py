"""What the server writes to its log."""

import logging

from affectboard.runtime.logs import Formatter


def test_secrets_stay_out_of_the_server_log():
    text = (
        "redis://:s3cret@host/0 Bearer afb_s3cret /accounts/confirm-email/s3cret/ "
        "/accounts/password/reset/key/s3cret/"
    )
    assert "s3cret" not in Formatter().format(logging.makeLogRecord({"msg": text}))
