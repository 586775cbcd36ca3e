"""Answers travel beside a file, so they are JSON inside one field of a form."""

import msgspec

from ..runtime.errors import Invalid
from ..submissions.answers import Answers


def parsed_answers(text: str) -> Answers:
    try:
        return msgspec.json.decode(text or "{}", type=Answers)
    except msgspec.DecodeError:
        raise Invalid(
            'Give answers as a JSON object of texts, such as {"Outside data": "none"}.'
        ) from None
