"""Keys of a definition in combinations that real corpora need, on synthetic data."""

import numpy as np
import pytest
from sklearn.metrics import f1_score, log_loss

from affectboard_scoring import ChallengeError, Refusal
from affectboard_scoring.challenge.giveaways import refuse_giveaways
from tests.support.folders import challenge_of, unpacked, write_files


def track(kind, labels, more="", slug="t"):
    return f'[[tracks]]\nslug = "{slug}"\nkind = "{kind}"\nlabels = "{labels}"\n{more}\n'


def score(challenge, text):
    return challenge.track("t").score(text.encode(), "test").score


def copy_of(challenge, folder):
    """The participants' track, which must have the same training labels and no test label."""
    copy, own = unpacked(challenge, folder).track("t"), challenge.track("t")
    np.testing.assert_array_equal(copy.labels_of("train").values, own.labels_of("train").values)
    assert np.isnan(copy.labels_of("test").values).all()
    assert copy.template() == own.template()
    return copy


FRAMES = 'step = 1\nmetrics = ["mae"]'
PAIRS = "pair,side,split\np1,A,train\np1,B,train\np2,A,test\np2,B,test\n"
HEADER = "pair,side,timestamp,y\n"
TRAIN_FRAMES = "p1,A,0,1\np1,A,1,2\np1,B,0,3\np1,B,1,4\n"
TEST_FRAMES = "p2,A,0,5\np2,A,1,6\np2,B,0,7\np2,B,1,8\n"
FILE_EACH = {
    f"l/{name}.csv": f"timestamp,y\n0,{first}\n1,{first + 1}\n"
    for name, first in {"p1_A": 1, "p1_B": 3, "p2_A": 5, "p2_B": 7}.items()
}


@pytest.mark.parametrize(
    ("items", "labels", "files"),
    [
        ('items = "i.csv"', "l.csv", {"l.csv": HEADER + TRAIN_FRAMES + TEST_FRAMES}),
        ('items = "i.csv"', "l", FILE_EACH),
        ("", "{split}.csv", {"train.csv": HEADER + TRAIN_FRAMES, "test.csv": HEADER + TEST_FRAMES}),
    ],
)
def test_a_key_of_several_columns_names_a_recording(tmp_path, items, labels, files):
    definition = f'[data]\nid = ["pair", "side"]\n{items}\n{track("continuous", labels, FRAMES)}'
    challenge = challenge_of(tmp_path / "own", definition, files | {"i.csv": PAIRS})
    assert score(challenge, f"{HEADER}p2,B,0,7\np2,B,1,9\np2,A,0,5\np2,A,1,6\n") == 0.25
    assert copy_of(challenge, tmp_path / "copy").template().startswith(f"{HEADER}p2,A,0")
    with pytest.raises(Refusal, match="side"):
        score(challenge, "pair,timestamp,y\np2,0,1\np2,1,1\n")


def test_recordings_whose_ids_differ_only_in_their_folder_all_reach_participants(tmp_path):
    rows = (TRAIN_FRAMES + TEST_FRAMES).replace(",A", "/A").replace(",B", "/B")
    files = {
        "i.csv": PAIRS.replace("pair,side", "name").replace(",A", "/A").replace(",B", "/B"),
        "l.csv": f"name,timestamp,y\n{rows}",
    }
    definition = f'[data]\nitems = "i.csv"\n{track("continuous", "l.csv", FRAMES)}'
    copy = copy_of(challenge_of(tmp_path / "own", definition, files), tmp_path / "copy")
    assert copy.labels_of("train").values.tolist() == [[1, 2, 3, 4]]


def test_an_ignored_recording_may_have_labels(tmp_path):
    items = "name,split\np1_A,train\np1_B,pilot\np2_A,test\np2_B,pilot\n"
    definition = '[data]\nitems = "i.csv"\nsplits = { ignored = "pilot" }\n'
    files = FILE_EACH | {"i.csv": items, "l/p2_B.csv": "timestamp,y\n7,0\n8,0\n9,0\n"}
    challenge = challenge_of(tmp_path, definition + track("continuous", "l", FRAMES), files)
    assert score(challenge, "name,timestamp,y\np2_A,0,5\np2_A,1,7\n") == 0.5


def test_a_table_of_images_for_each_split_lists_its_recordings(tmp_path):
    files = {
        "train.txt": "image,y\nv1/00001.jpg,1\nv1/00002.jpg,2\n",
        "test.txt": "image,y\nv2/00001.jpg,3\nv2/00002.jpg,4\n",
    }
    definition = track("regression", "{split}.txt", 'time = "frames"\nmetrics = ["mae"]')
    challenge = challenge_of(tmp_path, definition, files)
    assert score(challenge, "image,y\nv2/00002.jpg,5\nv2/00001.jpg,3\n") == 0.5


@pytest.mark.parametrize(
    ("key", "name"), [("", "{}_{}.mp4"), ('media_name = "dia{pair}_utt{side}"', "dia{}_utt{}.mp4")]
)
def test_media_are_called_after_a_key(tmp_path, key, name):
    names = [name.format(pair, side) for pair in ("p1", "p2") for side in "AB"]
    labels = "pair,side,split,y\np1,A,train,1\np1,B,train,2\np2,A,test,3\np2,B,test,4\n"
    files = {f"v/{one}": "" for one in [*names, "stray.mp4"]} | {"l.csv": labels}
    definition = f'[data]\nid = ["pair", "side"]\nvideo = "v"\n{key}\n'
    challenge = challenge_of(tmp_path / "own", definition + track("regression", "l.csv"), files)
    for one in (challenge.track("t"), copy_of(challenge, tmp_path / "copy")):
        assert [file.name for file in one.media_files("video")] == names
    with pytest.raises(ChallengeError, match="just these columns"):
        wrong = definition.replace(key, "") + 'media_name = "{y}"\n'
        challenge_of(tmp_path / "own", wrong + track("regression", "l.csv"), {})


def test_media_lie_in_subfolders_and_the_highest_file_counts(tmp_path):
    labels = "id,split,y\na,train,1\ns1/b,train,2\ns2/b,test,3\n"
    paths = ["w/a.wav", "w/s1/b.wav", "w/s2/b.wav"]
    files = dict.fromkeys([*paths, "w/raw/a.wav"], "") | {"l.csv": labels}
    definition = '[data]\naudio = "w"\n' + track("regression", "l.csv")
    found = challenge_of(tmp_path, definition, files).track("t").media_files("audio")
    assert found == [tmp_path / path for path in paths]


def test_labels_in_a_subfolder_are_not_handed_out_as_media(tmp_path):
    files = {f"w/{path}": text for path, text in FILE_EACH.items()} | {"i.csv": PAIRS}
    definition = '[data]\nitems = "i.csv"\nid = ["pair", "side"]\naudio = "w"\n'
    with pytest.raises(ChallengeError, match="would be given to participants"):
        challenge_of(tmp_path, definition + track("continuous", "w/l", FRAMES), files)


def random_rows(count):
    classes = np.random.default_rng(0).choice(["calm", "angry"], count)
    return [(f"c{at}", "train" if at % 2 else "test", one) for at, one in enumerate(classes)]


def table(rows):
    return "id,split,y\n" + "".join(",".join(row) + "\n" for row in rows)


def test_a_folder_for_each_class_gives_the_labels_away(tmp_path):
    rows = random_rows(200)
    files = {f"w/{label}/{name}.wav": "" for name, _, label in rows} | {"l.csv": table(rows)}
    definition = '[data]\naudio = "w"\n' + track("classification", "l.csv")
    with pytest.raises(ChallengeError, match="the files' folders"):
        refuse_giveaways(challenge_of(tmp_path, definition, files))


def test_one_track_may_not_train_on_the_test_labels_of_another(tmp_path):
    rows = random_rows(100)
    swapped = [(name, "test" if split == "train" else "train", y) for name, split, y in rows]
    definition = track("classification", "a.csv") + track("classification", "b.csv", slug="u")
    files = {"a.csv": table(rows), "b.csv": table(swapped)}
    with pytest.raises(ChallengeError, match="50 test items of the track t are given"):
        refuse_giveaways(challenge_of(tmp_path, definition, files))
    others = [(*row[:2], other[2]) for row, other in zip(swapped, reversed(rows), strict=True)]
    write_files(tmp_path, {"b.csv": table(others)})  # the same ids, for other items
    refuse_giveaways(challenge_of(tmp_path, definition, {}))


def test_labels_are_listed_in_one_column(tmp_path):
    cells = ["joy,anger", "", "X", "['fear', 'Joy']", "anger; fear", "", "X"]
    rows = [f"{at}\t{'train' if at < 3 else 'test'}\t{cell}\n" for at, cell in enumerate(cells)]
    definition = track("multilabel", "l.tsv", 'classes = ["anger", "fear", "joy"]\nnot_rated = "X"')
    text = "id\tsplit\temotions\n" + "".join(rows)
    challenge = challenge_of(tmp_path / "own", definition, {"l.tsv": text})
    truth, guess = [[0, 1, 1], [1, 1, 0], [0, 0, 0]], [[0, 1, 1], [1, 0, 1], [1, 0, 0]]
    run = "id,anger,fear,joy\n3,0,1,1\n4,1,0,1\n5,1,0,0\n6,1,1,1\n"
    assert score(challenge, run) == pytest.approx(f1_score(truth, guess, average="macro"))
    lists = 'id,emotions\n3,"fear,joy"\n4,anger;joy\n5,anger\n6,\n'
    assert score(challenge, lists) == score(challenge, run)
    for faulty in ("NA", "X", "glee"):
        with pytest.raises(Refusal, match="unknown class"):
            score(challenge, lists.replace("5,anger", f"5,{faulty}"))
    with pytest.raises(Refusal):  # the second label must not be lost
        score(challenge, lists.replace('"', ""))
    copy_of(challenge, tmp_path / "copy")
    with pytest.raises(ChallengeError, match=r"unknown class.*line 2"):
        challenge_of(tmp_path / "own", definition, {"l.tsv": text.replace("joy,", "glee,")})


def test_class_probabilities_against_class_numbers(tmp_path):
    keys = 'classes = ["a", "b"]\nfirst_class_number = 1\nmetrics = ["log_loss"]'
    files = {"l.csv": "id,split,y\np,train,1\nq,test,2\nr,test,1\n"}
    challenge = challenge_of(tmp_path, track("detection", "l.csv", keys), files)
    expected = log_loss([2, 1], [[0.1, 0.9], [0.6, 0.4]])
    assert score(challenge, "id,a,b\nq,0.1,0.9\nr,0.6,0.4\n") == pytest.approx(expected)


@pytest.mark.parametrize(("classes", "error"), [(["1", "2", "5"], 2), (["1", "2", "many"], 1)])
def test_ordered_classes_that_are_numbers_count_as_those(tmp_path, classes, error):
    keys = f'classes = {classes}\nordered = true\nmetrics = ["mae"]'
    files = {"l.csv": f"id,split,y\np,train,1\nq,test,{classes[2]}\nr,test,2\n"}
    challenge = challenge_of(tmp_path, track("classification", "l.csv", keys), files)
    assert score(challenge, "id,y\nq,1\nr,2\n") == error


def test_items_with_a_header_beside_labels_without(tmp_path):
    definition = (
        '[data]\nitems = "essays_{split}.tsv"\ntext = "essay"\nby_position = true\n'
        'header = ["empathy", "distress"]\n'
    ) + track("regression", "gold_{split}.tsv", 'metrics = ["mae"]\nheaderless = true')
    files = {
        "essays_train.tsv": "id\tessay\na\tso sad\n",
        "essays_test.tsv": "id\tessay\nc\tso good\nb\tso bad\n",
        "gold_train.tsv": "1\t2\n",
        "gold_test.tsv": "3\t4\n5\t6\n",
    }
    challenge = challenge_of(tmp_path / "own", definition, files)
    assert score(challenge, "3\t4\n5\t7\n") == 0.25
    assert score(challenge, "id,empathy,distress\nb,5,6\nc,3,4\n") == 0
    copy_of(challenge, tmp_path / "copy")


def test_a_sample_submission_may_not_hold_the_test_labels(tmp_path):
    rows = random_rows(100)
    definition = track("classification", "l.csv") + '[[downloads]]\nname = "kit"\npath = "kit"'
    sample = "y;id\n" + "".join(f"{y};{name}\n" for name, split, y in rows if split == "test")
    files = {"l.csv": table(rows), "kit/requirements.txt": "numpy\n" * 20, "kit/run.csv": sample}
    with pytest.raises(ChallengeError, match=r"kit/run\.csv would be given"):
        refuse_giveaways(challenge_of(tmp_path, definition, files))
    harmless = {"kit/run.csv": sample.replace("angry", "calm")}
    refuse_giveaways(challenge_of(tmp_path, definition, harmless))


def test_a_detection_file_may_call_its_column_score(tmp_path):
    files = {"l.csv": "id,split,key\np,train,1\nq,test,0\nr,test,1\n"}
    challenge = challenge_of(tmp_path, track("detection", "l.csv"), files)
    assert score(challenge, "id,score\nq,-3\nr,2\n") == 1
    with pytest.raises(Refusal, match="unclear"):  # the column key may hold copied labels
        score(challenge, "id,key,score\nq,0,3\nr,1,2\n")


def test_one_table_has_all_frames_with_their_splits_and_groups(tmp_path):
    rows = TRAIN_FRAMES.replace("\n", ",train,7\n") + TEST_FRAMES.replace("\n", ",test,8\n")
    definition = '[data]\nid = ["pair", "side"]\ngroup = "room"\n'
    definition += track("continuous", "l.csv", FRAMES)
    text = f"pair,side,timestamp,y,split,room\n{rows}"
    challenge = challenge_of(tmp_path / "own", definition, {"l.csv": text})
    assert score(challenge, HEADER + TEST_FRAMES.replace("8", "9")) == 0.25
    assert challenge.track("t").answer_key("test").group_names.to_pylist() == ["8"]
    copy_of(challenge, tmp_path / "copy")
    with pytest.raises(ChallengeError, match="in more than one split"):
        challenge_of(tmp_path / "own", definition, {"l.csv": text.replace("5,test", "5,train")})


def test_each_session_has_a_folder_with_files_of_the_same_names(tmp_path):
    files = {path.replace("_", "/"): text for path, text in FILE_EACH.items()}
    files["i.csv"] = "name,split\np1/A,train\np1/B,train\np2/A,test\np2/B,test\n"
    definition = '[data]\nitems = "i.csv"\n' + track("continuous", "l", FRAMES)
    challenge = challenge_of(tmp_path / "own", definition, files)
    assert challenge.track("t").labels_of("test").values.tolist() == [[5, 6, 7, 8]]
    write_files(tmp_path / "run", {path: files[path] for path in files if "p2/" in path})
    assert challenge.track("t").score(tmp_path / "run", "test").score == 0
    copy_of(challenge, tmp_path / "copy")


def test_texts_of_recordings_are_not_dropped_without_a_word(tmp_path):
    files = {
        "train.csv": "name,time,y,said\na,0,1,hi\n",
        "test.csv": "name,time,y,said\nb,0,2,ho\n",
    }
    definition = '[data]\ntext = "said"\n' + track("continuous", "{split}.csv", FRAMES)
    with pytest.raises(ChallengeError, match="Nothing gives the recordings' said"):
        challenge_of(tmp_path, definition, files)
