"""Bytes to text."""

from charset_normalizer import from_bytes

from ..problems import Problem, Refusal

# A table has too few letters to tell legacy code pages apart, so only Windows' Western one competes.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise Refusal(Problem("not_text", "The file is not text in a known encoding", "Save it as UTF-8 text."))
    return str(match)
