"""The keys of docs/layouts.md that no example uses."""

from random import Random

import pandas as pd
import pytest

from affectboard_scoring import ChallengeError, Refusal, load_challenge
from affectboard_scoring.challenge.downloads import downloads
from affectboard_scoring.challenge.giveaways import refuse_giveaways
from tests.support.folders import challenge_of, unpacked, write_files

TRACK = '[[tracks]]\nslug = "t"\nkind = "regression"\nlabels = "l.csv"\nmetrics = ["mae"]\n'
ROWS = "a,train,1\nb,train,2\nc,dev,3\nd,dev,4\ne,test,5.5\nf,test,6.5\n"
LABELS = {"l.csv": f"id,split,y\n{ROWS}"}


def mae(challenge, text, split="test"):
    return challenge.track("t").score(text.encode(), split).score


def everything_given(challenge):
    files = (file for download in downloads(challenge) for file in download.files.values())
    return "".join(file for file in files if isinstance(file, str))


@pytest.mark.parametrize("items", ["", 'items = "l.csv"\n'])
def test_further_test_sets_and_a_withheld_validation_split(tmp_path, items):
    definition = (
        f'[data]\n{items}withheld = ["validation"]\n'
        '[data.splits]\ncross = "Test2"\nignored = "Pilot"\n'
        f'{TRACK}[[phases]]\nslug = "p"\nsplit = "cross"\n[[phases]]\nslug = "v"\nsplit = "dev"\n'
    )
    rows = ROWS.replace(",3\n", ",3.25\n") + "g,Test2,7.75\nh,Test2,9\npilot1,Pilot,8\n"
    challenge = challenge_of(tmp_path / "own", definition, {"l.csv": f"id,split,y\n{rows}"})
    assert mae(challenge, "id,y\ng,7.75\nh,8\n", "cross") == 0.5
    assert [(phase.split, phase.cap) for phase in challenge.definition.phases] == [
        ("cross", 5),
        ("validation", 5),
    ]
    given = everything_given(challenge)
    assert not [secret for secret in ("3.25", "5.5", "7.75", "pilot1") if secret in given]
    copy = unpacked(challenge, tmp_path / "copy").track("t")
    assert copy.template("cross") == "id,y\ng,\nh,\n"
    with pytest.raises(Refusal, match="for the cross split, not the test split"):
        copy.check(b"id,y\ng,1\nh,2\n")


def test_order_is_trusted_only_where_the_definition_says_so(tmp_path):
    with pytest.raises(Refusal, match="missing"):
        mae(challenge_of(tmp_path, TRACK, LABELS), "y\n5.5\n7.5\n")
    rows = {"l.csv": "id,split,y\na,train,1\nf,test,5.5\ne,test,6.5\n"}
    trusting = challenge_of(tmp_path, f"[data]\nby_position = true\n{TRACK}headerless = true", rows)
    for text in ("y\n5.5\n7.5\n", "5.5\n7.5\n", "e,7.5\nf,5.5\n", "id,y\ne,7.5\nf,5.5\n"):
        assert mae(trusting, text) == 0.5
    with pytest.raises(Refusal, match="3 rows for 2 items"):
        mae(trusting, "5.5\n7.5\n1\n")


def test_tables_with_neither_header_nor_ids(tmp_path):
    definition = (
        '[data]\nheader = ["text", "y"]\ntext = "text"\nby_position = true\n'
        + TRACK.replace("l.csv", "{split}.tsv")
    )
    test_rows = "".join(f"text {number}\t{number}.25\n" for number in range(12))
    files = {"train.tsv": "so good\t1\nso bad\t0\n", "test.tsv": test_rows}
    challenge = challenge_of(tmp_path / "own", definition, files)
    run = "y\n" + "".join(f"{number}\n" for number in range(12))
    assert mae(challenge, run) == 0.25
    copy = unpacked(challenge, tmp_path / "copy")
    assert copy.track("t").check(run.encode()).values.tolist() == [list(range(12))]
    assert pd.read_csv(tmp_path / "copy/test.csv").text.tolist()[9:11] == ["text 9", "text 10"]
    assert ".25" not in everything_given(challenge)


def test_other_names_hold_for_labels_and_submissions(tmp_path):
    definition = '[data]\nid = "clip"\nother_names = { clip = ["utt", "id"], y = "mos" }\n' + TRACK
    challenge = challenge_of(tmp_path, definition, LABELS)
    assert mae(challenge, "utt,mos\ne,5.5\nf,7.5\n") == 0.5


@pytest.mark.parametrize("name", ["Subject_ID", "SpkrID", "speaker"])
def test_usual_names_of_the_speaker_column(tmp_path, name):
    details = f"id,{name}\n" + "".join(f"{item},s{item > 'd'}\n" for item in "fedcba")
    definition = f'[data]\nitems = "l.csv"\ndetails = "d.csv"\ngroup = "Speaker"\n{TRACK}'
    challenge = challenge_of(tmp_path, definition, LABELS | {"d.csv": details})
    result = challenge.track("t").score(b"id,y\ne,1\nf,2\n", "test")
    assert (result.items, result.groups) == (2, 1)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_labels_in_workbooks_and_parquet(tmp_path, suffix):
    write_files(tmp_path, LABELS)
    table, path = pd.read_csv(tmp_path / "l.csv"), tmp_path / f"l.{suffix}"
    table.to_excel(path, index=False) if suffix == "xlsx" else table.to_parquet(path)
    challenge = challenge_of(tmp_path, TRACK.replace("l.csv", path.name), {})
    assert mae(challenge, "id,y\ne,5.5\nf,7.5\n") == 0.5
    assert mae(unpacked(challenge, tmp_path / "copy"), "id,y\nc,3\nd,5\n", "dev") == 0.5


def test_a_rate_for_each_recording(tmp_path):
    definition = '[data]\nitems = "i.csv"\n' + TRACK.replace("l.csv", "gold") + 'rate = "fps"'
    files = {
        "i.csv": "id,split,fps\na,train,10\nb,test,29.97\nc,test,4\n",
        "gold/a.csv": "time,y\n0,1\n0.1,2\n",
        "gold/b.csv": "time,y\n0,1\n0.033,2\n0.067,3\n",
        "gold/c.csv": "time,y\n0,4\n0.25,5\n",
    }
    challenge = challenge_of(tmp_path / "own", definition, files)
    run = "name,time,y\nb,0,1\nb,0.0334,2\nb,0.0667,3\nc,0,4\nc,0.25,10\n"
    assert mae(challenge, run) == 1
    copy = unpacked(challenge, tmp_path / "copy").track("t")
    assert copy.check(run.encode()).values.tolist() == [[1, 2, 3, 4, 10]]
    with pytest.raises(Refusal):
        copy.check(run.replace("c,0.25", "c,0.033").encode())


def test_frame_numbers_in_one_table_for_each_split(tmp_path):
    definition = (
        '[[tracks]]\nslug = "t"\nkind = "classification"\nlabels = "{split}.csv"\n'
        'time = "frames"\nmetrics = ["accuracy"]'
    )
    files = {
        "train.csv": "video,frame,mood\na,0,calm\na,1,tense\n",
        "test.csv": "video,frame,mood\nb,5,calm\nb,6,tense\nc,0,calm\nc,1,calm\n",
    }
    challenge = challenge_of(tmp_path / "own", definition, files)
    run = "video,frame,mood\nc,1,tense\nc,0,calm\nb,6,tense\nb,5,calm\n"
    assert mae(challenge, run) == 0.75
    assert unpacked(challenge, tmp_path / "copy").track("t").check(run.encode()).warnings == []


def test_class_probabilities(tmp_path):
    definition = (
        '[[tracks]]\nslug = "t"\nkind = "detection"\nlabels = "l.csv"\n'
        'classes = ["calm", "tense"]\nmetrics = ["accuracy", "log_loss", "auc"]'
    )
    rows = "id,split,mood\na,dev,calm\nb,dev,tense\nc,test,calm\nd,test,tense\n"
    challenge = challenge_of(tmp_path / "own", definition, {"l.csv": rows})
    assert mae(challenge, "id,tense,calm\nc,0.1,0.9\nd,0.4,0.6\n") == 0.5
    with pytest.raises(Refusal, match="do not add up to 1"):
        mae(challenge, "id,tense,calm\nc,0.9,0.9\nd,0.4,0.6\n")
    copy = unpacked(challenge, tmp_path / "copy")
    assert mae(copy, "id,tense,calm\na,0.1,0.9\nb,0.6,0.4\n", "dev") == 1


def test_downloads_and_what_they_wait_for(tmp_path):
    definition = (
        f'[data]\nvideo = "videos"\naudio = "sound"\n{TRACK}'
        '[[downloads]]\nname = "kit"\npath = "kit"\nphase = "test"\n'
        '[[downloads]]\nname = "audio-test"\nwaits = false\n'
    )
    media = {f"videos/{item}.mp4": item for item in "abcdef"}
    media |= {f"sound/{item}.wav": item for item in "abcdef"}
    extras = {"kit/run.py": "", "kit/.git/config": "", "videos/notes.txt": ""}
    found = downloads(challenge_of(tmp_path, definition, LABELS | media | extras))
    assert {one.name: (one.split, one.phase, len(one.files)) for one in found[1:]} == {
        "audio": (None, None, 4),
        "video": (None, None, 4),
        "audio-test": (None, None, 2),
        "video-test": ("test", None, 2),
        "kit": (None, "test", 1),
    }


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ('[[downloads]]\nname = "all"\npath = "."', "labels"),
        ('[[downloads]]\nname = "all"\npath = "l.csv"', "labels"),
        ('[[downloads]]\nname = "all"\npath = "linked"', "labels"),
        ('[[downloads]]\nname = "all"\npath = "kit"', "kit/old.csv .* labels"),
        ('[[downloads]]\nname = "all"\npath = "challenge.toml"\nphase = "x"', "names no phase"),
        ('targets = ["y"]\ndata = { text = "y" }', "labels"),
        ('[[phases]]\nslug = "p"\ntracks = ["u"]', "none of the tracks"),
        ('[[phases]]\nslug = "p"\nsplit = "train"', "must be one of"),
        ('[[boards]]\nslug = "b"', "at least two tracks"),
        ("formula = \"__import__('os')\"", "formula"),
        ('formula = "mae + ccc"', "ccc is unknown"),
        ("for_each = 3", "no list of names"),
    ],
)
def test_a_faulty_definition_is_named(tmp_path, extra, expected):
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked/notes.csv").symlink_to(tmp_path / "l.csv")
    with pytest.raises(ChallengeError, match=expected):
        challenge_of(tmp_path, TRACK + extra, LABELS | {"kit/old.csv": LABELS["l.csv"]})


def test_a_track_can_have_its_own_items_and_key(tmp_path):
    other = TRACK.replace('"t"', '"u"').replace("l.csv", "m.csv") + 'data = { id = ["who", "n"] }'
    files = LABELS | {"m.csv": "who,n,split,y\nx,1,train,0\nx,2,test,1\nz,2,test,3\n"}
    challenge_of(tmp_path, TRACK + other, files)
    track = load_challenge(tmp_path).track("u")
    assert track.template() == "who,n,y\nx,2,\nz,2,\n"
    assert track.score(b"n,who,y\n2.0,Z,3\n02,x,2\n", "test").score == 0.5


@pytest.mark.parametrize(
    "text", ["e,5.5,\nf,7.5,\n", "sep=,\ne,5.5\nf,7.5", "My run\ne 5.5\nf 7.5"]
)
def test_untidy_files_without_a_header(tmp_path, text):
    assert mae(challenge_of(tmp_path, f"{TRACK}headerless = true", LABELS), text) == 0.5


ROWS_OF_CLASSES = (
    '[[tracks]]\nslug = "t"\nkind = "classification"\nlabels = "{split}"\ntime = "rows"\n'
    'targets = ["mood"]\nclasses = ["calm", "tense"]\nfirst_class_number = 0\nnot_rated = -1'
)


@pytest.mark.parametrize(
    "text",
    [
        "calm,tense,\n0,\n-1,\n1,\n",
        "Ratings\ncalm,tense\n\n0\n-1\n1\n\n",
        "calm,tense\r\r\n0\r\r\n-1\r\r\n1\r\r\n",
        "0\n-1\n1",
    ],
)
def test_untidy_rows_of_class_numbers(tmp_path, text):
    track = challenge_of(tmp_path, ROWS_OF_CLASSES, {"test/v.txt": text}).track("t")
    assert str(track.answer_key("test").values) == "[[ 0. nan  1.]]"


@pytest.mark.parametrize("blank", ["", "  ", ","])
def test_a_blank_row_never_shifts_the_later_frames(tmp_path, blank):
    with pytest.raises(ChallengeError, match=r"blank row at v\.txt line 3"):
        challenge_of(tmp_path, ROWS_OF_CLASSES, {"test/v.txt": f"calm,tense\n0\n{blank}\n1\n"})


def ratings(last):
    rows = "".join(f"c{number},test,{number / 30}\n" for number in range(30))
    return {"l.csv": f"id,split,y\n{rows}last,test,{last}\n"}


@pytest.mark.parametrize("code", [-1, -5, -99, 999])
def test_an_undeclared_code_for_not_rated_is_refused(tmp_path, code):
    with pytest.raises(ChallengeError, match=f"{code} lies far from the other labels of y"):
        challenge_of(tmp_path, TRACK, ratings(code))
    for declared, items in ((f"not_rated = {code}", 30), ("range = [-100, 1000]", 31)):
        track = challenge_of(tmp_path, TRACK + declared, ratings(code)).track("t")
        assert track.scorer("test").basis.items == items


def test_copied_labels_never_score_without_a_word(tmp_path):
    track = challenge_of(tmp_path, TRACK, LABELS).track("t")
    with pytest.raises(Refusal, match="unclear which columns"):
        track.score(b"id,y,y_model\nc,3,1\nd,4,2\n")
    warnings = track.score(b"id,y,model,mine\nc,3,svm,1\nd,4,svm,2\n").warnings
    assert "copied_labels" in [warning.code for warning in warnings]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("words {number} #{mood}", "last hashtag .* Remove those hashtags"),
        ("full of {mood}", "the column tweet.* Remove the test items whose text"),
    ],
)
def test_a_hashtag_or_a_repeated_text_that_tells_the_label_is_refused(tmp_path, text, message):
    random = Random(0)
    moods = [random.choice(["joy", "anger", "fear"]) for _ in range(300)]
    rows = [
        f"t{number},{'train' if number < 200 else 'test'},"
        + text.format(number=number, mood=mood)
        + f",{mood}"
        for number, mood in enumerate(moods)
    ]
    definition = (
        '[data]\ntext = "tweet"\n[[tracks]]\nslug = "t"\nkind = "classification"\nlabels = "l.csv"'
    )
    files = {"l.csv": "\n".join(["id,split,tweet,mood", *rows])}
    with pytest.raises(ChallengeError, match=message):
        refuse_giveaways(challenge_of(tmp_path, definition, files))


def test_scoring_a_split_that_is_not_there_names_those_that_are(tmp_path):
    definition = '[[tracks]]\nslug = "t"\nkind = "regression"\nlabels = "l.csv"'
    files = {"l.csv": "id,split,joy\na,train,0.1\nb,test,0.2"}
    with pytest.raises(ChallengeError, match="as with --split: train, test"):
        challenge_of(tmp_path, definition, files).track("t").score(b"id,joy\nb,0.2")
