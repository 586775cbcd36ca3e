"""Write the synthetic files of docs/tutorial.md: `python examples/tutorial.py FOLDER`.

Each remark is put together from lists of words, two of which decide its ratings. Each team's
predictions are the test ratings with noise added.
"""

import csv
import random
import sys
from pathlib import Path

VALENCE = {"dreadful": 0.1, "dull": 0.3, "fine": 0.5, "pleasant": 0.7, "wonderful": 0.9}
AROUSAL = {"yawned": 0.15, "said": 0.4, "laughed": 0.65, "shouted": 0.9}
THINGS = ("film", "meal", "journey", "concert", "lecture", "weekend", "match", "play")
DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
PEOPLE = ("I", "We", "He", "She", "They")
NOISE = {"Herons": 0.13, "Otters": 0.14, "Badgers": 0.3}  # by team
chance = random.Random(2)

Row = dict[str, str | float]


def blurred(rating: str | float, noise: float) -> float:
    return round(min(1, max(0, chance.gauss(float(rating), noise))), 2)


def remark(number: int, speaker: int) -> Row:
    judgement, verb = chance.choice(list(VALENCE)), chance.choice(list(AROUSAL))
    who, day, thing = (chance.choice(words) for words in (PEOPLE, DAYS, THINGS))
    return {
        "id": f"r{number:03}",
        "speaker": f"s{speaker:02}",
        "text": f"{who} {verb} that the {thing} on {day} was {judgement}",
        "valence": blurred(VALENCE[judgement], 0.15),
        "arousal": blurred(AROUSAL[verb], 0.15),
    }


def prediction(row: Row, noise: float) -> Row:
    return {"id": row["id"]} | {name: blurred(row[name], noise) for name in ("valence", "arousal")}


def write(path: Path, rows: list[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(folder: Path) -> None:
    rows = [remark(number, speaker=number // 10) for number in range(600)]
    train, test = rows[:400], rows[400:]
    write(folder / "remarks/train.csv", train)
    write(folder / "remarks/test.csv", test)
    for team, noise in NOISE.items():
        write(folder / f"runs/{team}.csv", [prediction(row, noise) for row in test])
    roster: list[Row] = [
        {"email": f"{team.lower()}@example.org", "name": f"Captain of the {team}", "team": team}
        for team in NOISE
    ]
    write(folder / "roster.csv", roster)
    print(f"Wrote the tutorial's synthetic files to {folder}.")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
