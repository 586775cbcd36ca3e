import io
import re
import struct

import numpy as np
import pytest
import soundfile

from affectboard_baselines import offline, runner
from affectboard_baselines.media import clips
from affectboard_baselines.media.decoding import RATE, decode_clip
from affectboard_baselines.model import read_model
from affectboard_baselines.options import Options
from affectboard_baselines.systems import SYSTEMS
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import Refusal, load_challenge
from tests.baselines.sounds import encoded, tone

SHORT = Options(short=True)
HISSING = tone() + np.random.default_rng(0).normal(0, 0.02, len(tone()))
FORMATS = {
    "wav": {"container": "wav", "codec": "pcm_s24le"},
    "aiff": {"container": "aiff", "codec": "pcm_s16be"},
    "flac": {"container": "flac", "codec": "flac"},
    "streamed.flac": {"container": "flac", "codec": "flac", "streamed": True},
    "mp3": {"container": "mp3", "codec": "libmp3lame"},
    "opus": {"container": "ogg", "codec": "libopus"},
    "aac": {"container": "adts", "codec": "aac"},
    "m4a": {"container": "ipod", "codec": "aac"},
    "webm": {"container": "webm", "codec": "libopus"},
    "streamed.webm": {"container": "webm", "codec": "libopus", "streamed": True},
    "caf": {"container": "caf", "codec": "pcm_s16be"},
    "mp4": {"container": "mp4", "codec": "aac", "video": "mpeg4"},
    "mkv": {"container": "matroska", "codec": "aac", "video": "mpeg4"},
    "avi": {"container": "avi", "codec": "libmp3lame", "video": "mpeg4"},
}
STREAMED = {
    "streamed.wav": FORMATS["wav"] | {"streamed": True},
    "streamed.mp3": FORMATS["mp3"] | {"streamed": True},
    "streamed.mpg": {"container": "mpeg", "codec": "mp2", "streamed": True},
    "streamed.mts": {"container": "mpegts", "codec": "aac", "streamed": True},
}


@pytest.fixture
def decode(tmp_path):
    def decode(data, name="clip"):
        (tmp_path / name).write_bytes(data)
        return decode_clip(tmp_path / name)

    return decode


def saved(channels, rate=48_000, **how):
    file = io.BytesIO()
    soundfile.write(file, np.transpose(channels), rate, **{"format": "WAV"} | how)
    return file.getvalue()


def strength(clip, hertz):
    """Of one frequency, as a share of the strongest."""
    spectrum = np.abs(np.fft.rfft(clip.samples[RATE // 2 : RATE // 2 + RATE]))
    return spectrum[hertz] / spectrum.max()


@pytest.mark.parametrize("name", FORMATS | STREAMED)
def test_the_whole_sound_is_read(name, decode):
    clip = decode(encoded([HISSING, HISSING], **(FORMATS | STREAMED)[name]), f"a.{name}")
    assert clip.fault is None
    assert len(clip.samples) / RATE == pytest.approx(2, abs=0.06)
    assert strength(clip, 440) == 1


@pytest.mark.parametrize("name", ["mp3", "m4a", "mkv", "webm", "opus"])
def test_the_long_padding_of_a_low_rate_is_no_damage(name, decode):
    assert decode(encoded(tone(rate=8_000), rate=8_000, **FORMATS[name])).fault is None


@pytest.mark.parametrize("name", FORMATS)
def test_a_file_that_is_cut_short_is_named(name, decode):
    data = encoded(HISSING, **FORMATS[name])
    for share in (0.3, 0.6, 0.8):
        assert decode(data[: int(share * len(data))]).fault in ("damaged", "unreadable")


@pytest.mark.parametrize("name", ["flac", "streamed.flac", "mp3", "opus", "m4a", "webm", "mkv"])
def test_a_file_with_a_hole_is_named(name, decode):
    data = bytearray(encoded(HISSING, **FORMATS[name]))
    middle = len(data) * 6 // 10
    data[middle : middle + 1_500] = bytes(1_500)
    assert decode(data).fault == "damaged"


@pytest.mark.parametrize("name", ["flac", "streamed.flac"])
@pytest.mark.parametrize("share", [0.3, 0.6, 0.99])
def test_one_wrong_bit_in_a_flac_is_found(name, share, decode):
    data = bytearray(encoded(HISSING, **FORMATS[name]))
    data[int(share * len(data))] ^= 1
    assert decode(data).fault == "damaged"


def test_a_browser_recording_with_open_clusters_is_whole_until_it_is_cut(decode):
    data = bytearray(encoded(HISSING, **FORMATS["streamed.webm"]))
    for cluster in re.finditer(b"\x1f\x43\xb6\x75", bytes(data)):
        width = 9 - data[cluster.end()].bit_length()
        data[cluster.end() : cluster.end() + width] = (2 ** (7 * width + 1) - 1).to_bytes(width)
    assert decode(data).fault is None
    assert decode(data[:-50]).fault == "damaged"


@pytest.mark.parametrize("loud_first", [True, False])
def test_an_mp3_of_varying_rate_needs_no_header(loud_first, decode):
    parts = [np.random.default_rng(0).normal(0, 0.2, 48_000), 0.01 * tone(seconds=3)]
    wave = np.concatenate(parts if loud_first else parts[::-1])
    data = saved(wave, format="MP3", bitrate_mode="VARIABLE", compression_level=0.5)
    clip = decode(data[data.index(b"\xff\xfb", 4) :])
    assert (clip.fault, round(len(clip.samples) / RATE)) == (None, 4)


@pytest.mark.parametrize("stated", [0, 1_000, 0x7FFFF000])
def test_a_wav_is_read_past_an_unfinished_header(stated, decode):
    data = bytearray(saved(tone()))
    struct.pack_into("<I", data, 4, stated + 36)
    struct.pack_into("<I", data, 40, stated)
    clip = decode(data)
    assert (clip.fault, len(clip.samples)) == (None, 2 * RATE)


def test_a_chunk_after_a_wavs_samples_is_not_sound(decode):
    data = bytearray(saved(tone()) + b"note" + struct.pack("<I", 400) + b"sad " * 100)
    struct.pack_into("<I", data, 4, len(data) - 8)
    assert len(decode(data).samples) == 2 * RATE


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT", "DOUBLE", "ULAW"])
def test_every_kind_of_sample_gives_the_same_wave(subtype, decode):
    wave = tone(rate=RATE)
    clip = decode(saved([wave, wave], RATE, subtype=subtype))
    np.testing.assert_allclose(clip.samples / 2**15, wave / 0.3 * 0.708, atol=0.04)
    assert decode(saved(0 * wave, RATE, subtype=subtype)).fault == "silent"


@pytest.mark.parametrize("name", ["wav", "flac", "mp3", "opus"])
@pytest.mark.parametrize("litter", [b"TAG" + b"\xe4" * 125, bytes(500)], ids=["tag", "zeros"])
def test_litter_after_the_sound_is_no_damage(name, litter, decode):
    clip = decode(encoded(HISSING, **FORMATS[name]) + litter)
    assert clip.fault is None
    assert len(clip.samples) / RATE == pytest.approx(2, abs=0.01)


def test_a_change_of_rate_and_channels_keeps_the_pitch(decode):
    first = encoded(tone(seconds=0.3), "adts", "aac")
    clip = decode(first + encoded([tone(rate=24_000)] * 2, "adts", "aac", 24_000))
    assert len(clip.samples) / RATE == pytest.approx(2.3, abs=0.15)
    assert strength(clip, 440) == 1


@pytest.mark.parametrize(
    "gains",
    [
        [(1, 1), (-1, -1)],
        [(1, 1), (-0.98, -0.98)],
        [(1, 0), (0, 1)],
        [(1, 0), (0, 1), (-1, 0)],
        [(1, 1), (-0.5, -0.5), (-0.5, -0.5)],
        [(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (0, 0)],
        [(1, 1), (-1, -1)] * 4,
        [(1, 1), (-1, -1)] * 5,
    ],
    ids=str,
)
@pytest.mark.parametrize("format", ["WAV", "OGG"])
def test_opposed_channels_do_not_cancel(gains, format, decode):
    hiss = np.random.default_rng(0).normal(0, 1e-3, 2 * RATE)
    channels = np.array(gains) @ [tone(250, rate=RATE), tone(700, rate=RATE)] + hiss
    clip = decode(saved(channels, RATE, format=format))
    assert min(strength(clip, 250), strength(clip, 700)) > 0.4
    assert strength(clip, 3_000) < 1e-3


def test_an_offset_does_not_hide_opposed_channels(decode):
    clip = decode(saved([0.3 + tone(250), 0.3 - tone(250)]))
    assert strength(clip, 250) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.wav", "ffconcat version 1.0\nfile real.mp3\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.mp3\n#EXT-X-ENDLIST\n"),
        ("pointer.mp3", "version 1\noid sha256:4d7a\nsize 12345\n"),
        ("empty.flac", ""),
    ],
)
def test_a_file_that_only_points_to_sound_is_unreadable(name, text, decode):
    assert decode(encoded(tone(), **FORMATS["mp3"]), "real.mp3").fault is None
    assert decode(text.encode(), name).fault == "unreadable"


def test_a_name_is_never_taken_for_an_address(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "concat:a%d.wav").write_bytes(saved(tone()))
    assert decode_clip((tmp_path / "concat:a%d.wav").relative_to(tmp_path)).fault is None


def test_training_and_predicting_read_compressed_sound_and_name_damage(own_bursts, tmp_path):
    folder, workspace = own_bursts / "audio/wav", Workspace(tmp_path / "cache")
    for number, name in enumerate(["m4a", "webm", "mp4", "flac"], 1):
        (folder / f"0000{number}.wav").unlink()
        data = encoded(HISSING, **FORMATS[name])
        (folder / f"0000{number}.{name}").write_bytes(data[:20_000] if name == "flac" else data)
    track = load_challenge(own_bursts).track("high")
    (note,) = runner.train("egemaps", track, SHORT, workspace, tmp_path)["notes"]
    assert note.startswith("00004.flac is damaged: left out of training")
    files = offline.inputs_for(SYSTEMS["egemaps"], [folder])[:4]
    rows = runner.predict(read_model(tmp_path), files, SHORT, workspace).splitlines()[1:]
    assert [row.rpartition(",")[2] for row in rows] == ["", "", "", "damaged"]


def test_training_says_so_when_nothing_can_be_read(own_bursts, tmp_path):
    for file in (own_bursts / "audio/wav").iterdir():
        file.write_text("Not found")
    track = load_challenge(own_bursts).track("high")
    with pytest.raises(Refusal, match=r"144 of the 144 files are unreadable: \[0"):
        runner.train("end2you", track, SHORT, Workspace(tmp_path / "cache"), tmp_path)


def test_another_decoder_outdates_caches_and_runs_but_not_weights(bursts, tmp_path, monkeypatch):
    track, workspace = load_challenge(bursts).track("high"), Workspace(tmp_path / "cache")
    files = [bursts / "audio/wav/00001.wav"]
    with monkeypatch.context() as earlier:
        earlier.setattr(clips, "DECODER", "another")
        record = runner.train("egemaps", track, SHORT, workspace, tmp_path)
        table = runner.predict(read_model(tmp_path), files, SHORT, workspace)
        assert not runner.missing_shards("egemaps", track, SHORT, workspace)
    assert runner.missing_shards("egemaps", track, SHORT, workspace)
    assert runner.fingerprint("egemaps", track, SHORT, workspace) != record["fingerprint"]
    assert runner.predict(read_model(tmp_path), files, SHORT, workspace) == table
