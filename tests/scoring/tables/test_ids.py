import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectboard_scoring.tables.ids import UNKNOWN, IdIndex


def found(known, written, **options):
    index = IdIndex(pa.array(known, pa.string()), 1, **options)
    (place,) = index.locate(pa.array([written], pa.string()))
    return None if place == UNKNOWN else known[place]


@pytest.mark.parametrize(
    ("known", "written", "meant"),
    [
        ("train/x dev/x", "dev/x.wav", "dev/x"),
        ("train/x dev/x", "C:\\corpus\\Dev\\x.WAV", "dev/x"),
        ("train/x dev/x", "./dev//x", "dev/x"),
        ("train/x dev/x", "x.wav", None),
        ("train/x dev/y", "y.wav", "dev/y"),
        ("train/x.wav dev/y.wav", "dev/x.wav", None),
        ("train/a/x dev/y", "dev/a/x", None),
        ("x corpus/dev/x", "dev/x.wav", "corpus/dev/x"),
        ("x dev/x", "corpus/dev/x.wav", "dev/x"),
        ("dev/x x", "x.wav", "x"),
        ("x p/dev/x q/dev/x", "dev/x", None),
        ("x.wav x.mp3", "audio/x.mp3", "x.mp3"),
        ("x.wav x.mp3", "X.MP3", "x.mp3"),
        ("x.wav x.mp3", "x", None),
        ("aB Ab", "Ab.wav", "Ab"),
        ("07 7", "7.wav", "7"),
        ("07 7", "007", None),
        ("a/07 b/07", "b/7", "b/07"),
        ("[1] [00042]", "audio/[00042].wav", "[00042]"),
        ("1 1e+05", "100000", "1e+05"),
        ("1000 1e3", "1e3.wav", "1e3"),
        ("1 1000", "1,000", None),
        ("42 43", "42.5", None),
        ("42 43", "-42", None),
        ("42 43", "1e999999999", None),
        ("1 1.1", "1.100000000000000089e+00", "1.1"),
        ("9007199254740992 9007199254740993", "9007199254740993.0", "9007199254740993"),
        ("123456789012 1", "1.23457E+11", None),
        ("1 0", "0.0", "0"),
        ("1 0", " ", None),
        ("1 0", ".wav", None),
        ("1 0", None, None),
    ],
)
def test_the_most_specific_match_wins(known, written, meant):
    assert found(known.split(), written) == meant


@given(
    st.integers(0, 99_999) | st.just(100_000),
    st.sampled_from(["{:.18e}", "{:.4E}", "{:.3f}", "{:+d}", "{:.4e}", "{}.", "{},00", "{:8d}"]),
)
def test_a_number_as_other_tools_print_it(number, form):
    known = [f"[{other:06d}]" for other in (number + 1, number, 10 * number + 7)]
    assert found(known, form.format(number)) == known[1]


@pytest.mark.parametrize("written", ["1e+05", "1e5", "1.00E+05", "1,00E+05", "1.0e+005"])
def test_short_exponents(written):
    assert found(["1", "100000"], written) == "100000"


def test_another_folder_counts_only_when_asked_for():
    assert found(["wav/x", "wav/y"], "audio/y.wav", any_folder=True) == "wav/y"
