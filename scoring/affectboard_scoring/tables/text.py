"""Bytes to text."""

from charset_normalizer import CharsetMatch, from_bytes

from ..contract.problems import Problem, Refusal

# A table has too few letters to tell legacy code pages apart, so only Windows' Western one competes.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def _recognised(data: bytes) -> CharsetMatch:
    match = from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise Refusal(
            Problem(
                "not_text", "The file is not text in a known encoding", "Save it as UTF-8 text."
            )
        )
    return match


def decode(data: bytes) -> str:
    return str(_recognised(data))


def as_utf8(data: bytes) -> bytes:
    match = _recognised(data)
    return (
        data if match.encoding == "ascii" else str(match).encode()
    )  # two copies of a large file are slow
