"""A synthetic, learnable corpus in A-VB's layout."""

import wave
from pathlib import Path

import numpy as np

from affectboard_scoring.contract.arrays import Floats
from affectboard_scoring.tables.writing import csv_text

from .definitions import included_definition, write_stand_in

A_VB_CLIPS = (19_990, 19_396, 19_815)
A_VB_SPEAKERS = (571, 568, 563)
COUNTRIES = ["China", "United States", "South Africa", "Venezuela"]
RATE = 16_000

# For each of the eight types: pitch in Hz, pulses a second, and the share of noise.
_VOICES = np.array(
    [
        (420, 3, 0.1),
        (300, 1, 0.7),
        (110, 0, 0.1),
        (130, 2, 0.4),
        (260, 6, 0.2),
        (200, 0, 0.3),
        (180, 5, 0.8),
        (700, 0, 0.2),
    ]
)


def write_bursts(
    folder: Path,
    clips: tuple[int, int, int] = (320, 160, 160),
    speakers: tuple[int, int, int] = (32, 16, 16),
    seconds: float | None = 0.7,
    seed: int = 0,
) -> Path:
    """Write a whole challenge folder.

    Clips last `seconds` on average; with None, there is no audio.
    """
    random = np.random.default_rng(seed)
    tracks = {track["slug"]: track for track in included_definition("a-vb-2022")["tracks"]}
    count = sum(clips)
    shuffled = random.permutation(count)
    split = np.repeat(range(3), clips)[shuffled]
    firsts = np.cumsum([0, *speakers])
    by_split = [firsts[n] + np.arange(clips[n]) % speakers[n] for n in range(3)]
    speaker = np.concatenate(by_split)[shuffled]
    kind = random.integers(len(_VOICES), size=count)
    strength = random.random(count)

    def ratings(targets: int) -> Floats:
        profile = random.beta(0.8, 1.4, (len(_VOICES), targets))[kind] * (0.5 + strength[:, None])
        return (
            profile
            + random.normal(0, 0.14, profile.shape)
            + random.normal(0, 0.04, (firsts[-1], 1))[speaker]
        )

    high = ratings(10)
    emotion_of = [
        tracks["high"]["targets"].index(name.partition("_")[2])
        for name in tracks["culture"]["targets"]
    ]
    numbers = {
        "high": high,
        "two": ratings(2),
        "culture": high[:, emotion_of] + random.normal(0, 0.12, (count, 40)),
    }
    misheard = np.where(
        random.random(count) < 0.25, random.integers(len(_VOICES), size=count), kind
    )
    tables = {
        slug: (tracks[slug]["targets"], values.clip(0, 1).round(3).T.tolist())
        for slug, values in numbers.items()
    }
    tables["type"] = (["Voc_Type"], [[tracks["type"]["classes"][n] for n in misheard]])
    tables["data"] = (
        ["Speaker", "Country"],
        [[f"Speaker_{n}" for n in speaker], [COUNTRIES[n % 4] for n in speaker]],
    )

    (folder / "labels").mkdir(parents=True, exist_ok=True)
    leading = [
        [f"[{n:05d}]" for n in range(1, count + 1)],
        [("Train", "Val", "Test")[n] for n in split],
    ]
    for name, (header, columns) in tables.items():
        (folder / "labels" / f"{name}_info.csv").write_text(
            csv_text(["File_ID", "Split", *header], leading + columns)
        )
    if seconds:
        (folder / "audio/wav").mkdir(parents=True, exist_ok=True)
        register = random.lognormal(0, 0.12, firsts[-1])[speaker]
        for n in range(count):
            sound = _burst(
                random,
                _VOICES[kind[n]],
                register[n],
                strength[n],
                seconds * random.uniform(0.6, 1.4),
            )
            _write_wave(folder / f"audio/wav/{n + 1:05d}.wav", sound)
    write_stand_in(folder, "a-vb-2022", "demo-bursts", "Demo: synthetic vocal bursts", "bursts.md")
    return folder


def _burst(
    random: np.random.Generator, voice: Floats, register: float, strength: float, seconds: float
) -> Floats:
    pitch, pulses, noise = voice
    time = np.arange(int(seconds * RATE)) / RATE
    phase = 2 * np.pi * pitch * register * (time + (strength - 0.5) * 0.3 * time**2 / seconds)
    tone = np.sin(phase + (0.3 + 2.5 * strength) * np.sin(phase))
    envelope = np.sqrt(np.sin(np.pi * time / seconds)) * (
        0.55 + 0.45 * np.cos(2 * np.pi * pulses * time)
    )
    sound: Floats = envelope * ((1 - noise) * tone + noise * random.normal(0, 0.5, len(time)))
    return sound


def _write_wave(path: Path, sound: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sound / np.abs(sound).max() * 23_000).astype("<i2").tobytes())
