import pytest

from affectboard_baselines.media.transcripts import read_transcript
from affectboard_baselines.media.utterance import Utterance
from affectboard_baselines.media.words import words_of
from affectboard_scoring import Refusal


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "a.csv").write_bytes(text.encode(encoding))
        return read_transcript(tmp_path / "a.csv")

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("„Groß“ - GROSS … mu\u0308de?", ["gross", "gross", "müde"]),
        ("ja,ja\u2014'tis well-known", ["ja", "ja", "tis", "well-known"]),
        ("so<slight laughter>. 1 < 2", ["so", "<slight laughter>", "1", "2"]),
        ("यह अच्छा है। Очень!", ["यह", "अच्छा", "है", "очень"]),
        ("我很开心iPhone。😀❤️", ["我", "很", "开", "心", "iphone", "😀", "❤"]),
        ("嬉しいです", ["嬉", "しいで", "いです", "です", "す"]),
        ("ดีมาก", ["ดีมา", "มาก", "าก", "ก"]),
    ],
)
def test_words_are_folded_and_lose_their_punctuation(text, expected):
    assert words_of([Utterance(0, 1, text)]).folded == expected


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1.2;3.45;'so; geht's, schön'\n", "utf-8-sig"),
        ("start;end;text\r\n\r\n1,2;3,45;'so; geht's, schön';\r\n", "utf-16"),
        ("1.2\t3.45\tso; geht's, schön", "cp1252"),
        ('"1.2","3.45","\'so; geht\'s, schön\'"\r', "utf-8"),
    ],
)
def test_transcripts_are_read_as_people_save_them(text, encoding, read):
    assert read(text, encoding) == [Utterance(1.2, 3.45, "so; geht's, schön")]


@pytest.mark.parametrize(
    "line",
    [
        "3;2;'backwards'",
        "0:01;0:02;'clock'",
        "0;1.2;3.4;'index'",
        "1;2;A;'speaker'",
        "1;2;'a';'b'",
        "only words",
        "n/a;2;'first'\n3;4;'b'",
        "start;duration;said\n1;2;a",
        "start;finish;who;said\n1;2;A;b",
    ],
)
def test_a_line_that_could_be_misread_is_refused(line, read):
    with pytest.raises(Refusal, match="line 1"):
        read(line)
