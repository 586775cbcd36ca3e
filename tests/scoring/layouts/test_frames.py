import gzip
import shutil

import audmetric
import numpy as np
import pandas as pd
import pytest

from affectboard.demo.talk import AVEC_RECORDINGS, DIMENSIONS, write_talk
from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.challenge.included import FIXTURES
from tests.support.corpora import predictions
from tests.support.forms import frame, saved, zipped


def avec_files(table, folder="", columns=DIMENSIONS, **options):
    options = {"sep": ";", "header": False} | options
    return {
        f"{folder}{name}.csv": saved(
            rows.assign(name=f"'{name}'")[["name", "timestamp", *columns]], **options
        )
        for name, rows in table.groupby("name")
    }


def by_dimension(table, **options):
    return {
        name: data
        for one in DIMENSIONS
        for name, data in avec_files(table, f"run/{one}/", [one], **options).items()
    }


FORMS = {
    "AVEC 2017": lambda table: zipped(
        avec_files(table, "predictions/")
        | {"__MACOSX/._x.csv": "\0", "README.txt": "Ours", "notes.txt": "A, b, c"}
    ),
    "with headers": lambda table: zipped(avec_files(table, columns=DIMENSIONS[::-1], header=True)),
    "decimal commas": lambda table: zipped(avec_files(table, decimal=",")),
    "a folder per dimension": lambda table: zipped(by_dimension(table)),
    "a folder per dimension, with headers": lambda table: zipped(by_dimension(table, header=True)),
    "named by file only": lambda table: zipped(
        {f"{name}.csv": saved(rows.drop(columns="name")) for name, rows in table.groupby("name")}
    ),
    "one headerless table": lambda table: b"".join(avec_files(table).values()),
    "one shuffled table": lambda table: gzip.compress(
        saved(table.sample(frac=1, random_state=0), index=True)
    ),
    "row numbers called id": lambda table: saved(table, index=True, index_label="id"),
    "float noise": lambda table: saved(
        table.assign(timestamp=table.timestamp.astype("float32").astype(float))
    ),
    "a DataFrame": lambda table: table.rename(columns={"name": "Session", "timestamp": "Time"}),
}


@pytest.fixture
def track(talk):
    return talk.track("affect")


@pytest.fixture
def table(track):
    return frame(predictions(track).decode())


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_files_values(track, table, form):
    assert (
        track.check(FORMS[form](table)).fingerprint == track.check(predictions(track)).fingerprint
    )


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (lambda table: zipped(avec_files(table.iloc[:-3])), "Test_04 lacks 3 of"),
        (
            lambda table: zipped(avec_files(table[table.name != "Test_02"])),
            "1 recording is missing: Test_02",
        ),
        (
            lambda table: zipped(avec_files(table.assign(timestamp=table.timestamp + 0.05))),
            "off the time grid: Test_01.csv line 1",
        ),
        (
            lambda table: saved(table.assign(timestamp=table.timestamp * 1000)),
            "outside the recording",
        ),
        (
            lambda table: saved(pd.concat([table, table.iloc[[5]]])),
            "came more than once: Test_01 at 0.5 s",
        ),
        (lambda table: zipped(avec_files(table, "a/") | avec_files(table, "b/")), "more than once"),
        (lambda table: saved(table.replace("Test_01", "Devel_01")), "for the validation split"),
        (
            lambda table: zipped(avec_files(table, columns=DIMENSIONS[:2])),
            "name, time, arousal, valence, liking",
        ),
        (lambda table: zipped(avec_files(table, "arousal/", ["arousal"])), "of valence"),
        (
            lambda table: saved(table.set_axis(["video", "sec", "V", "A", "L"], axis=1)),
            "columns are missing",
        ),
        (lambda table: saved(table.drop(columns="liking")), "1 column is missing: liking"),
        (
            lambda table: zipped(
                avec_files(table.assign(liking=table.liking.mask(table.index == len(table) - 1)))
            ),
            "Test_04.csv line",
        ),
        (
            lambda table: zipped(avec_files(table) | {"Test_01.csv": ""}),
            "Test_01.csv: The file is empty",
        ),
    ],
)
def test_refusals_name_the_recording(track, table, make, expected):
    with pytest.raises(Refusal) as caught:
        track.check(make(table))
    assert expected in str(caught.value)


def test_labels_in_a_folder_per_dimension(talk, track, tmp_path):
    folder = shutil.copytree(talk.folder, tmp_path / "later")
    names = ["name", "timestamp", *DIMENSIONS]
    table = pd.concat(
        pd.read_csv(path, sep=";", names=names, quotechar="'")
        for path in (folder / "labels").iterdir()
    )
    shutil.rmtree(folder / "labels")
    for name, data in by_dimension(table, header=True).items():
        (folder / "labels" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "labels" / name).write_bytes(data)
    assert np.array_equal(load_challenge(folder).track("affect").labels.values, track.labels.values)


def test_the_avec_2017_definition_on_synthetic_data_of_its_size(tmp_path):
    corpus = write_talk(tmp_path, AVEC_RECORDINGS, seconds=170)
    (corpus / "recordings.csv").unlink()
    challenge = load_challenge(FIXTURES / "avec-2017", data=corpus)
    challenge.verify()
    data = predictions(challenge.track("affect"))
    labels = pd.concat(
        pd.read_csv(path, sep=";", header=None) for path in sorted(corpus.glob("labels/Test_*"))
    )
    expected = [
        audmetric.concordance_cc(labels[2 + n], frame(data.decode())[name])
        for n, name in enumerate(DIMENSIONS)
    ]
    result = challenge.track("affect").score(data, "test")
    assert (result.score, result.groups, result.resampled) == (
        pytest.approx(np.mean(expected)),
        16,
        "recordings",
    )
