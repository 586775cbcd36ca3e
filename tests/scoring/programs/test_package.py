import contextlib
import io
import random
import stat
import struct
import tracemalloc
import warnings
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectboard_scoring import Refusal
from affectboard_scoring.programs.package import check_zip
from affectboard_scoring.programs.packing import pack_folder
from affectboard_scoring.programs.unpacking import unpack_zip
from tests.support.folders import write_files

PLAIN = {"run.py": b"print(1)\n", "model/weights.bin": b"\0\r\n\1"}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in files.items() if isinstance(files, dict) else files:
            archive.writestr(name, content)
    return packed


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def patched(packed, offset, form, value):
    """With another value in the first entry of its directory."""
    data = bytearray(packed.getvalue())
    struct.pack_into(form, data, data.index(b"PK\x01\x02") + offset, value)
    return io.BytesIO(data)


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def under(prefix, files=PLAIN):
    return {prefix + name: content for name, content in files.items()}


@pytest.mark.parametrize(
    "files",
    [
        PLAIN,
        under("./"),
        {"ours/": b""} | under("ours/"),
        under("home/ana/ours/"),
        under("ours/") | {"__MACOSX/ours/._run.py": b"x", "ours/.DS_Store": b"x"},
        {"ours\\model\\": b""} | {f"ours/{n}".replace("/", "\\"): c for n, c in PLAIN.items()},
        PLAIN | {".git/HEAD": b"x", "model/__pycache__/a.pyc": b"x"},
        PLAIN | {"run.py": b"\xef\xbb\xbfprint(1)\r\n"},
        PLAIN | {"run.py": b"print(1)\r"},
        PLAIN | {"run.py": "\ufeffprint(1)\r\n".encode("utf-16-le")},
    ],
)
def test_zips_as_people_make_them_unpack_alike(files, tmp_path):
    contents = unpack_zip(zipped(files), tmp_path / "code")
    assert files_in(tmp_path / "code") == PLAIN
    assert (contents.start, contents.files, contents.warnings) == ("run.py", 2, [])
    assert {stat.S_IMODE(one.stat().st_mode) for one in tmp_path.rglob("*")} == {0o755}


def test_other_scripts_lose_their_carriage_returns_and_data_keep_them(tmp_path):
    files = {"run": b"a\r\n", "b.sh": b"b\r\n", "tool": b"#!/bin/sh\r\n", "words.txt": b"w\r\n"}
    assert unpack_zip(zipped(files | {"run.py": b""}), tmp_path).start == "run"
    assert [name for name, data in files_in(tmp_path).items() if b"\r" in data] == ["words.txt"]


def test_finder_does_not_say_that_its_names_are_utf_8(tmp_path):
    data = zipped({"run": b"", "mod??le": b""}).getvalue().replace(b"??", "è".encode())
    unpack_zip(io.BytesIO(data), tmp_path)
    assert (tmp_path / "modèle").exists()


def test_zip64_unpacks(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 2)
        packed = zipped(PLAIN)
    assert b"PK\x06\x06" in packed.getvalue()
    unpack_zip(packed, tmp_path)
    assert files_in(tmp_path) == PLAIN


def test_a_virtual_environment_is_left_out_with_its_links(tmp_path):
    files = under("a/") | {
        "a/.venv/pyvenv.cfg": b"",
        link("a/.venv/bin/python"): b"/usr/bin/python",
    }
    (warning,) = unpack_zip(zipped(files), tmp_path).warnings
    assert files_in(tmp_path) == PLAIN
    assert "'a/.venv'" in str(warning) and "pip install --target" in str(warning)


@pytest.mark.parametrize(
    ("packed", "words"),
    [
        (zipped({}), "At the top there is nothing"),
        (zipped({"predict.py": b"", "model/w": b""}), "there is model, predict.py"),
        (zipped({"README": b"", "src/run.py": b""}), "There is src/run.py: put it at the top"),
        (zipped({"Run.py.txt": b""}), "There is Run.py.txt"),
        (zipped(PLAIN | {"../x": b""}), "leads out"),
        (zipped(PLAIN | {"a\\..\\..\\x": b""}), "leads out"),
        (zipped(PLAIN | {"/tmp/x": b""}), "leads out"),
        (zipped(PLAIN | {"C:\\x": b""}), "leads out"),
        (zipped([*PLAIN.items(), ("./run.py", b"")]), "used twice: 'run.py'"),
        (zipped(PLAIN | {"model": b""}), "used twice: 'model'"),
        (zipped(PLAIN | {"a/" * 60 + "b": b""}), "too long or too deep"),
        (zipped(PLAIN | {"é" * 130: b""}), "too long or too deep"),
        (zipped(PLAIN | {link("data"): b"model"}), "a link in place of a file: 'data'"),
        (zipped(PLAIN, zipfile.ZIP_BZIP2), "bzip2"),
        (patched(zipped(PLAIN), 10, "<H", 9), "Deflate64"),
        (patched(zipped(PLAIN), 8, "<H", 1), "has a password"),
        (patched(zipped(PLAIN), 24, "<I", 4 * 10**9), "100 times its own size"),
        (io.BytesIO(zipped(PLAIN).getvalue()[:-30]), "cut short"),
        (io.BytesIO(b"\x1f\x8b" + bytes(40)), "another sort of archive"),
        (io.BytesIO(b"File_ID,Valence\n"), "not a zip"),
        (io.BytesIO(b""), "not a zip"),
    ],
)
def test_a_refusal_names_its_cause_and_nothing_is_written(packed, words, tmp_path):
    with pytest.raises(Refusal, match=words):
        unpack_zip(packed, tmp_path / "code")
    assert not list(tmp_path.iterdir())


def test_the_limit_on_size_names_the_largest_file():
    with pytest.raises(Refusal, match=r"limit of 1e-08 GB.*largest file is 'run\.py'"):
        check_zip(zipped(PLAIN), largest=10)


def test_a_huge_directory_is_refused_unread():
    size = 25_000_000
    end = struct.pack("<4s4H2LH", b"PK\x05\x06", 0, 0, 1, 1, size, 0, 0)
    with pytest.raises(Refusal, match="more files than the limit"):
        check_zip(io.BytesIO(bytes(size) + end))


def test_a_file_cannot_swell_beyond_what_the_directory_says(tmp_path):
    lying = patched(zipped({"run": bytes(5_000_000)}), 24, "<I", 100)
    with pytest.raises(Refusal, match="'run' in the zip is damaged"):
        unpack_zip(lying, tmp_path)
    assert (tmp_path / "run").stat().st_size <= 100


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_files_of_many_pieces_arrive_whole_or_are_refused(method, tmp_path):
    noise = random.Random(0).randbytes(2_500_000)
    files = {"noise": noise, "zeros": bytes(2 << 20), "empty": b""} | PLAIN
    packed = zipped(files, method)
    unpack_zip(packed, tmp_path / "whole")
    assert files_in(tmp_path / "whole") == files
    for offset in (16, 20, 24):  # its checksum, its packed size and its size
        with pytest.raises(Refusal, match="'noise' in the zip is damaged"):
            unpack_zip(patched(packed, offset, "<I", 2_000_000), tmp_path / str(offset))


def test_unpacking_holds_no_file_in_memory(tmp_path):
    packed = zipped(PLAIN | {"large": bytes(30_000_000)})
    tracemalloc.start()
    unpack_zip(packed, tmp_path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 8_000_000 and (tmp_path / "large").stat().st_size == 30_000_000


@given(st.dictionaries(st.integers(0, 239), st.integers(0, 255), min_size=1, max_size=4))
def test_any_damage_is_a_refusal_or_harmless(tmp_path_factory, changes):
    data, folder = bytearray(zipped(PLAIN).getvalue()), tmp_path_factory.mktemp("damage")
    for place, value in changes.items():
        data[place % len(data)] = value
    with contextlib.suppress(Refusal):
        unpack_zip(io.BytesIO(data), folder / "code")
        assert set(files_in(folder).values()) <= set(PLAIN.values())


def test_a_folder_is_packed_alike_each_time_with_its_links_followed(tmp_path):
    ours = tmp_path / "ours"
    write_files(ours, {"run.py": "", "env/pyvenv.cfg": "", ".git/HEAD": "", "../far/w": "weights"})
    (ours / "model").symlink_to(tmp_path / "far")
    (ours / "loop").symlink_to(ours)
    write_files(ours / "bursts", {"challenge.toml": "", "archives/labels.zip": ""})
    data, warning = pack_folder(ours, tmp_path / "first.zip")
    (ours / "run.py").touch()
    pack_folder(ours, tmp_path / "second.zip")
    assert (tmp_path / "first.zip").read_bytes() == (tmp_path / "second.zip").read_bytes()
    assert warning.examples == ["'env'"] and "data in bursts/ is left out" in str(data)
    unpack_zip(tmp_path / "first.zip", tmp_path / "code")
    assert files_in(tmp_path / "code") == {"run.py": b"", "model/w": b"weights"}
    (ours / "gone").symlink_to(tmp_path / "nowhere")
    with pytest.raises(Refusal, match="gone is a link to nothing"):
        pack_folder(ours, tmp_path / "third.zip")
