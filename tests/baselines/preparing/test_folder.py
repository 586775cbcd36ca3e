import numpy as np
import pandas as pd
import pytest
import soundfile

from affectboard_baselines.preparing.corpus import Columns, read_corpus
from affectboard_baselines.preparing.folder import Plan, prepare_challenge
from affectboard_baselines.preparing.splits import split_speakers
from affectboard_scoring import Refusal, load_challenge
from affectboard_scoring.challenge.giveaways import refuse_giveaways
from affectboard_scoring.challenge.participants_copy import participants_tables
from tests.baselines.sounds import encoded, tone

EMOTIONS = ["angry", "happy", "sad"]


@pytest.fixture
def source(tmp_path):
    """Ten speakers, whose files spell their label in name, order and tags."""
    random, rows = np.random.default_rng(0), []
    for level, emotion in enumerate(EMOTIONS):
        (tmp_path / "audio" / emotion).mkdir(parents=True)
        for speaker in range(10):
            name = f"{emotion}/{emotion}-{speaker}.flac"
            with soundfile.SoundFile(tmp_path / "audio" / name, "w", 22_050, 2) as file:
                file.title = emotion
                file.write(random.normal(0, 0.01, (4_000, 2)))
            rows.append((name, f"person{speaker}", emotion, level + speaker / 10))
    pd.DataFrame(rows, columns=["file", "speaker", "Emotion", "Strength"]).to_csv(
        tmp_path / "table.csv", index=False
    )
    return tmp_path


def prepare(source, out="out", seed=1, **columns):
    return prepare_challenge(
        source / "audio", source / "table.csv", source / out, Plan(Columns(**columns), seed=seed)
    )


def joined(out):
    tables = [
        pd.read_csv(out / name)
        for name in ("sources.csv", "labels/data_info.csv", "labels/emotion_info.csv")
    ]
    return tables[0].merge(tables[1]).merge(tables[2])


def test_splits_share_no_speaker_and_are_balanced(source):
    report = prepare(source)
    table = joined(source / "out")
    assert table.groupby("Speaker").Split.nunique().max() == 1
    assert (
        pd.crosstab(table.Split, table.Emotion).loc[["Train", "Val", "Test"]].values.T.tolist()
        == [[6, 2, 2]] * 3
    )
    assert (table.Source.str.partition("/")[0] == table.Emotion).all()
    assert [track.kind.name for track in load_challenge(source / "out").tracks] == [
        "regression",
        "classification",
    ]
    assert "Train: 18 clips from 6 speakers." in report
    assert not any("Duplicate" in line for line in report)


def test_no_label_is_left_in_names_order_or_tags(source):
    prepare(source)
    assert list(joined(source / "out").Emotion) != sorted(joined(source / "out").Emotion)
    files = sorted((source / "out/audio").iterdir())
    assert [file.name for file in files] == [f"{number:05d}.wav" for number in range(1, 31)]
    assert files == sorted(files, key=lambda file: file.stat().st_mtime_ns)
    for file in files:
        samples, rate = soundfile.read(file)
        assert (rate, samples.ndim, round(np.abs(samples).max(), 3)) == (16_000, 1, 0.708)
        assert file.stat().st_size == 44 + 2 * len(samples)
    given = "".join(participants_tables(load_challenge(source / "out"))[None].values())
    assert ".flac" not in given
    assert "person" not in given
    refuse_giveaways(load_challenge(source / "out"))


@pytest.mark.parametrize(("speakers", "share"), [(10, 0.5), (4, None)])
def test_the_test_phase_has_a_private_part_if_it_can_be_divided(speakers, share, source):
    table = pd.read_csv(source / "table.csv")
    table[table.index % 10 < speakers].to_csv(source / "table.csv", index=False)
    report = prepare(source)
    definition = load_challenge(source / "out").definition
    (phase,) = definition.phases
    assert (phase.split, phase.cap, phase.private_share) == ("test", 5, share)
    assert definition.licence_mode is None  # so a site asks for approval
    assert any("no private part" in line for line in report) == (share is None)


def test_videos_are_read_and_a_cut_file_is_left_out(source):
    sounds = {
        "sad-0.mp4": encoded(tone(), "mp4", "aac", video="mpeg4"),
        "sad-1.webm": encoded(tone(), "webm", "libopus", streamed=True),
        "sad-2.wav": encoded(tone(), "wav", "pcm_s16le")[:50_000],
    }
    table = (source / "table.csv").read_text()
    for name, data in sounds.items():
        (source / "audio/sad" / name).write_bytes(data)
        table = table.replace(f"{name[:5]}.flac", name)
    (source / "table.csv").write_text(table)
    assert "sad/sad-2.wav is damaged: left out." in prepare(source)
    assert set(joined(source / "out").Source) & {f"sad/{name}" for name in sounds} == {
        "sad/sad-0.mp4",
        "sad/sad-1.webm",
    }


def files_found(folder, present, rows):
    for name in present.split():
        (folder / "audio" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "audio" / name).touch()
    lines = [f"{name},anna,{n}\n" for n, name in enumerate(rows.split())]
    (folder / "table.csv").write_text("".join(["file,speaker,score\n", *lines]))
    corpus = read_corpus(folder / "audio", folder / "table.csv", Columns())
    return " ".join(file.relative_to(folder / "audio").as_posix() for file in corpus.files)


@pytest.mark.parametrize(
    ("present", "rows", "expected"),
    [
        ("train/x.wav dev/x.wav x.wav", "dev/x x.wav train\\x.wav", "dev/x.wav x.wav train/x.wav"),
        ("dev/x.wav y.wav", "C:\\audio\\dev\\x.wav ./y.wav", "dev/x.wav y.wav"),
        ("x.wav y.wav", "/data/old/x.wav /data/old/y.wav", "x.wav y.wav"),
        ("007.wav 007.txt y.mp3 z.sound", "7 Y.wav z.sound", "007.wav y.mp3 z.sound"),
    ],
)
def test_a_row_finds_its_own_file(present, rows, expected, tmp_path):
    assert files_found(tmp_path, present, rows) == expected


@pytest.mark.parametrize(
    ("present", "rows"),
    [
        ("train/x.wav dev/y.wav", "dev/x.wav dev/y.wav"),
        ("x.wav dev/y.wav", "dev/x.wav dev/y.wav"),
        ("x.wav y.wav", "dev/x.wav audio/y.wav"),
        ("x.wav ../dev/y.wav", "dev/x.wav"),
        ("train/x.wav dev/x.wav", "x.wav"),
        ("x.txt y.wav", "x.wav y.wav"),
        ("1.wav y.wav", "01.wav y.wav"),
    ],
)
def test_a_row_never_takes_a_file_that_only_looks_like_its_own(present, rows, tmp_path):
    with pytest.raises(Refusal, match=f"1 row names no file.*line 2, '{rows.split()[0]}'"):
        files_found(tmp_path, present, rows)


def test_the_shuffle_repeats_only_with_a_seed(source):
    orders = []
    for name, seed in {"a": 1, "b": 1, "c": None, "d": None}.items():
        prepare(source, name, seed)
        orders.append(list(joined(source / name).Source))
    assert orders[0] == orders[1]
    assert orders[2] != orders[3]


def test_duplicates_across_splits_are_reported_whatever_their_loudness(source):
    samples, rate = soundfile.read(source / "audio/sad/sad-0.flac")
    for speaker in range(1, 10):
        soundfile.write(source / f"audio/sad/sad-{speaker}.flac", samples * (1 + speaker), rate)
    duplicates = [line for line in prepare(source) if line.startswith("Duplicate")]
    assert len(duplicates) == 6 * 2 + 6 * 2 + 2 * 2
    assert all(line.count("sad/sad-") == 2 for line in duplicates)


def test_missing_unusable_and_unlisted_audio_is_left_out(source):
    (source / "audio/sad/sad-0.flac").write_text("broken")
    (source / "audio/sad/sad-1.flac").unlink()
    (source / "audio/stray.wav").write_text("")
    report = prepare(source)
    assert {
        "sad/sad-0.flac is unreadable: left out.",
        "sad/sad-1.flac is missing: left out.",
        "1 audio file is not in the table: left out.",
    } <= set(report)
    assert len(joined(source / "out")) == 28


def test_files_that_all_cannot_be_read_are_named_as_such(source):
    for file in (source / "audio").rglob("*.flac"):
        file.write_text("Not found")
    with pytest.raises(Refusal, match="30 of the 30 files are unreadable: angry/angry-0"):
        prepare(source)


def test_columns_can_be_named_and_files_given_bare(source):
    table = pd.read_csv(source / "table.csv").rename(columns={"speaker": "Who"})
    table = table.assign(file=table.file.str.extract(r"/(.*)\.flac")[0], Code=[1, 2] * 15, Site="a")
    table.loc[0, "Strength"] = np.nan
    table.to_csv(source / "table.csv", sep=";", decimal=",")
    columns = {
        "speaker": "who",
        "labels": ["strength"],
        "classes": ["code"],
        "attributes": ["site"],
    }
    assert (
        read_corpus(source / "audio", source / "table.csv", Columns(**columns)).scores["Strength"][
            1
        ]
        == 0.1
    )
    prepare(source, **columns)
    scores, code = load_challenge(source / "out").tracks
    assert (scores.definition.missing_labels, code.kind.classes) == (True, ["1", "2"])
    assert load_challenge(source / "out").definition.data.attributes == ["Site"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".flac", "x.flac", "30 rows name no file"),
        ("sad/sad-3.flac", "", "1 row names no file"),
        ("sad-3.flac", "sad-4.flac", "sad-4"),
        (",2.3", ",2.3x", "not a number"),
        ("person3,sad", ",sad", "empty"),
        ("speaker", "voice", "--speaker-column"),
    ],
)
def test_a_faulty_table_is_refused_and_nothing_is_written(old, new, message, source):
    (source / "table.csv").write_text((source / "table.csv").read_text().replace(old, new))
    with pytest.raises(Refusal, match=message):
        prepare(source)
    assert sorted(path.name for path in source.iterdir()) == ["audio", "table.csv"]


def test_a_folder_in_use_is_never_overwritten(source):
    with pytest.raises(Refusal, match="already holds"):
        prepare(source, "audio")


def test_uneven_speakers_still_give_each_split_its_share_of_every_class():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(0.5, 8, (120, 6))).astype(float)
    splits = split_speakers(counts, (3, 1, 1), random)
    shares = np.stack([counts[splits == split].sum(0) / counts.sum(0) for split in range(3)])
    assert np.abs(shares - [[0.6], [0.2], [0.2]]).max() < 0.02
    assert sorted(split_speakers(counts[:3], (98, 1, 1), random)) == [0, 1, 2]
