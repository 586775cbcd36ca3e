"""Keep secrets out of the log."""

import logging
import re

_SECRETS = re.compile(
    r"(?<=://)[^/\s:@]*:[^/\s]+(?=@)"  # a password in a URL
    r"|(?<=afb_)[\w-]+"
    r"|(?<=/confirm-email/)[^/\s]+|(?<=/reset/key/)[^/\s]+|(?<=/verify/)[^/\s]+"
)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRETS.sub("***", super().format(record))
