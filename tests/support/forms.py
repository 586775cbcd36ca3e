"""The ways in which people save predictions. Each takes the clean text and gives bytes."""

import csv
import gzip
import io
import re
import tarfile
import zipfile

import pandas as pd


def zipped(files):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(text):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        entry = tarfile.TarInfo("./run/high.csv")
        entry.size = len(text)
        archive.addfile(entry, io.BytesIO(text.encode()))
    return stream.getvalue()


def frame(text):
    return pd.read_csv(io.StringIO(text))


def saved(table, **options):
    return table.to_csv(**{"index": False} | options).encode()


def ids_as(pattern):
    return lambda text: re.sub(r"(?m)^\[(0*)(\d+)\]", pattern, text).encode()


def rewrite_header(change):
    return lambda text: (change(text.partition("\n")[0]) + "\n" + text.partition("\n")[2]).encode()


# These are also timed against the clean file.
COMMON = {
    "shuffled rows and columns": lambda text: saved(
        frame(text).sample(frac=1, random_state=0).iloc[:, ::-1]
    ),
    "index and Split columns": lambda text: saved(frame(text).assign(Split="Test"), index=True),
    "ids without zeros": ids_as(r"[\2]"),
    "bare ids": ids_as(r"\2"),
    "ids as file names": ids_as(r"\1\2.wav"),
    "header in another case": rewrite_header(
        lambda header: " " + header.lower().replace("_", " ").replace(",", ", ")
    ),
    "semicolons and decimal commas": lambda text: saved(
        frame(text), sep=";", decimal=",", lineterminator="\r\n"
    ),
    "all quoted": lambda text: saved(frame(text), quoting=csv.QUOTE_ALL),
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16 and tabs": lambda text: text.replace(",", "\t").encode("utf-16"),
    "a title and blank rows": lambda text: (
        "Run 3, with ComParE\n\n"
        + text.replace("\n", "\n\n,,\n \n", 9)
        + "," * text.partition("\n")[0].count(",")
    ).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "a zip from the Finder": lambda text: zipped(
        {"runs/high.csv": text, "__MACOSX/runs/._high.csv": "\0", "runs/.DS_Store": "\0"}
    ),
}
RARE = {
    "ids with zeros only": ids_as(r"\1\2"),
    "ids as NumPy saves them": lambda text: re.sub(
        r"(?m)^\[(\d+)\]", lambda found: f"{int(found[1]):.18e}", text
    ).encode(),
    "row numbers called id": lambda text: saved(
        frame(text).rename(columns={"File_ID": "name"}).iloc[::-1].reset_index(drop=True),
        index=True,
        index_label="id",
    ),
    "ids as floats": ids_as(r"\2.0"),
    "ids as paths": ids_as(r"C:\\audio\\\1\2.WAV"),
    "another name for the id": rewrite_header(lambda header: header.replace("File_ID", "filename")),
    "ids in an unnamed index": rewrite_header(lambda header: header.replace("File_ID", "")),
    "NumPy's header": rewrite_header(lambda header: f"# {header}"),
    "R's names": rewrite_header(lambda header: header.replace(" ", ".")),
    "R's row numbers": lambda text: saved(
        frame(text).set_axis(range(3, 3 * text.count("\n"), 3)), index=True, index_label=False
    ),
    "quoted decimal commas": lambda text: saved(frame(text), decimal=","),
    "spaces after commas": lambda text: text.replace(",", ", ").encode(),
    "trailing commas": lambda text: text.replace("\n", ",\n").encode(),
    "trailing commas on rows only": lambda text: (
        text.replace("\n", ",\n").replace(",\n", "\n", 1).encode()
    ),
    "old Mac line ends": lambda text: text.replace("\n", "\r").encode(),
    "doubled carriage returns": lambda text: text.replace("\n", "\r\r\n").encode(),
    "Excel's sep line": lambda text: ("sep=;\n" + text.replace(",", ";")).encode(),
    "a Windows title": lambda text: ("Läufe für März\n" + text).encode("cp1252"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "a note over two lines": lambda text: saved(frame(text).assign(Note='first, "second"\nthird')),
    "a zip with a readme": lambda text: zipped(
        {"README.txt": "Our run", "notes.txt": "a,b", "train.py": "", "high.csv": text}
    ),
    "tar.gz": tarred,
}
