import csv
import io
import random

import pytest

from affectboard_baselines.media.transcripts import read_transcript
from affectboard_baselines.media.utterance import Utterance
from affectboard_scoring import Refusal


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "a.csv").write_bytes(text.encode())
        return read_transcript(tmp_path / "a.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        'start,end,speaker,text\n1.5,6,HOST,"Well, yes"\n',
        "start_time\tstop_time\tspeaker\tvalue\r\n1.5\t6\tHOST\tWell, yes\r\n",
        "Interview 4\n\nText;Speaker;End (s);Begin (s)\nWell, yes;HOST;6,0;1,5\n",
        ',utterance,onset,offset,transcript\n0,17,1.5,6,"Well, yes"\n',
        "start;end;text;confidence\n1.5;6;'Well, yes';0.9\n",
        "end;start;text\n6;1.5;Well, yes\n",
        "start,end,text\n1.5,6,Well, yes\n",
        "Start;Ende;Gesagtes\n1.5;6;Well, yes\n",
    ],
)
def test_columns_are_found_by_name(text, read):
    assert read(text) == [Utterance(1.5, 6, "Well, yes")]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("order", ["start end text", "start end who text", "text who end start"])
def test_stray_quotes_swallow_no_row(order, separator, read):
    texts = ['"It began', "and went on", 'and ended"', '"No" I said', 'a 5" disk', '"never closed']
    rows = [
        {"start": str(n), "end": str(n + 1), "who": "A", "text": text}
        for n, text in enumerate(texts)
    ]
    names = order.split()
    lines = [names, *([row[name] for name in names] for row in rows)]
    utterances = read("\n".join(map(separator.join, lines)))
    assert utterances == [Utterance(n, n + 1, text) for n, text in enumerate(texts)]


@pytest.mark.parametrize("seed", range(30))
def test_what_a_csv_writer_saves_is_read_back(seed, read):
    chance = random.Random(seed)
    words = ["so", "start", "end", "3", "schön,", "a;b", '"', "geht's", "<laughter>", "NA"]
    said = [Utterance(n / 4, n + 1, " ".join(chance.choices(words, k=4))) for n in range(8)]
    names, file = chance.sample(["start", "end", "text", "speaker", "turn"], 5), io.StringIO()
    writer = csv.DictWriter(file, names, delimiter=chance.choice(",;\t"))
    writer.writeheader()
    writer.writerows(vars(one) | {"speaker": "A", "turn": 1} for one in chance.sample(said, 8))
    assert read(file.getvalue()) == said


def test_a_cell_may_hold_a_line_break(read):
    text = 'who,start,end,text\nA,1,2,"Well,\nyes"\nB,3,4,no\nA,5,6,so\n'
    assert [utterance.text for utterance in read(text)] == ["Well,\nyes", "no", "so"]


def test_a_header_alone_is_silence_and_a_turn_may_be_empty(read):
    assert read("speaker,start,end,text\n") == []
    assert read("speaker,start,end,text\nA,1,2,\n") == [Utterance(1, 2, "")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("start;duration;text\n1;2;a", "missing: end"),
        ("start;end;speaker\n1;2;A", "missing: text"),
        ("start;end;text;text\n1;2;a;b", "more than once"),
        ("who;start;end;text\nA;1;2;a\nA;3;2;b", "after its end: line 3"),
        ("who;start;end;text\nA;0:01;0:02;a", "not numbers: line 2"),
        ("who;start;end;text\nA;1;;a", "empty: line 2"),
        ("who,start,end,text\nA,1,2,a\nA,3,4,b\nA,5,6,Well, yes", "line 4 has 5"),
    ],
)
def test_a_table_that_could_be_misread_is_refused_with_its_cause(text, message, read):
    with pytest.raises(Refusal, match=message):
        read(text)
