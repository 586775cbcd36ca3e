"""Small programs for the synthetic bursts, and a folder whose test phase takes them."""

from itertools import count

from .corpora import redefine, small_bursts
from .forms import zipped

VALIDATION = {"slug": "validation", "split": "validation"}
TAKES_CODE = {"slug": "test", "takes": "code"}
_numbers = count()

# Its predictions come from the clips' bytes, so they differ if it gets other clips.
# Its arousal is out of range, which draws a warning.
PREDICTS = """
import csv, zlib
items = list(csv.DictReader(open("/input/items.csv")))
print("I hear", *(item["audio_path"] for item in items))
with open("/output/predictions.csv", "w") as file:
    file.write("File_ID,Valence,Arousal,Smuggled\\n")
    for item in items:
        heard = zlib.crc32(open("/input/" + item["audio_path"], "rb").read())
        file.write(f"{item['File_ID']},{heard % 97 / 97},{heard % 89},{item['audio_path']}\\n")
"""
CRASHES = "print(open('/input/items.csv').read()); raise SystemExit(125)"


def code_bursts(folder, phases=(VALIDATION, TAKES_CODE), **sandbox):
    def limit(definition):
        for track in definition["tracks"]:
            track["sandbox"] = {"memory_gb": 0.25, "cores": 1} | sandbox

    return redefine(small_bursts(folder, seconds=0.02), limit, phases=list(phases))


def zip_of(program=PREDICTS):
    """No two are the same."""
    return zipped({"run.py": program, "weights.bin": str(next(_numbers))})
