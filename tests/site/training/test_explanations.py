"""The page that explains a baseline on whole texts."""

import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.world import browser


def explained(world, texts):
    words = [
        {"text": "<b>很", "word": "很", "relevance": 0.1},
        {"text": '好"', "word": "好", "relevance": -0.4},
    ]
    text = {"id": "one", "label": None, "prediction": 0.3, "words": words, "more": 2}
    leading = {"up": [], "down": []}
    files = {
        "explanation.json": {"texts": texts, "dimensions": {"joy": leading, "fear": leading}},
        "explanation/1.json": {"highest": [], "lowest": [], "errors": [text] * texts},
    }
    run = world.baseline(**{name: json.dumps(plain).encode() for name, plain in files.items()})
    return f"{run.get_absolute_url()}explanation/?dimension=fear&texts="


def test_words_are_shaded_and_stay_text_without_added_spaces(world):
    address, pages = explained(world, 1), browser(world.captain())
    page = pages.get(address + "errors").text
    assert 'title="很 +0.100">&lt;b&gt;很</span><span class="down-4"' in page
    assert "and 2 more" in page
    assert "no label" in page
    assert pages.get(address + "others").status_code == 404


def test_more_texts_take_no_more_queries(world):
    pages, counts = browser(world.captain()), []
    for texts in (1, 20):
        address = explained(world, texts) + "errors"
        pages.get(address)
        with CaptureQueriesContext(connection) as queries:
            assert pages.get(address).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]
