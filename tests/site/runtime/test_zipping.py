import io
import os
import zipfile

from affectboard.runtime import storage
from affectboard.runtime.sizes import PIECE
from affectboard.runtime.zipping import Stored, zip_pieces


def test_a_large_file_leaves_in_small_pieces_and_a_lost_one_is_named():
    data = os.urandom(8 * PIECE)
    members = {
        "a.txt": "é",
        "b": Stored(storage.put("papers/b", data)),
        "c": Stored("papers/lost.pdf"),
    }
    pieces = list(zip_pieces(members.items()))
    assert max(map(len, pieces)) < 2 * PIECE
    archive = zipfile.ZipFile(io.BytesIO(b"".join(pieces)))
    assert archive.namelist() == ["a.txt", "b", "c-is-missing.txt"]
    assert (archive.read("a.txt").decode(), archive.read("b")) == ("é", data)
