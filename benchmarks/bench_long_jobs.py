"""The paper pack of 100 tracks, and a challenge started from a table of 100 MB. Both are synthetic.

Each is timed as its request, and then as the job that a worker does. Times are processor times.
Arguments set another number of tracks and of rows.
"""

import sys

from .load import site_on


def main(tracks: int = 100, rows: int = 2_000_000) -> None:
    with site_on(services=False) as site:
        print(site.python(f"from benchmarks.long_jobs import run; run({tracks}, {rows})"))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
