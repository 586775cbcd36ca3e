"""A synthetic corpus in the layout of each of fixtures/examples, with runs and their true scores.

The scores come from scikit-learn and SciPy. Whatever is withheld is drawn from a seed of its own.
"""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

EXAMPLES = Path(__file__).parents[2] / "fixtures/examples"
SPLITS = ("train", "validation", "test")


@dataclass
class Run:
    track: str
    split: str
    file: Path
    score: float


class Field:
    def __init__(self, name, root, seed=0, secret=0):
        self.definition, self.corpus = EXAMPLES / name, root / "corpus"
        self.root, self.runs, self.tables = root, [], {}
        self.public = np.random.default_rng([seed, 0])
        self.secret = np.random.default_rng([seed, 1, secret])
        self.noise = np.random.default_rng([seed, 2, secret])
        MAKERS[name](self)
        for path, parts in self.tables.items():
            separator = "\t" if name == "ordinal" else ","
            write(self.corpus / path, as_text(pd.concat(parts), separator))

    def splits(self, *spellings, items=(40, 70)):
        """Each split with its spelling, some ids, and the source of its labels."""
        for place, (split, spelling) in enumerate(zip(SPLITS, spellings, strict=True)):
            count = self.public.integers(*items)
            ids = self.public.choice(3000, count, replace=False) * 3 + place
            yield split, spelling, ids, self.secret if split == "test" else self.public

    def add(self, path, table):
        self.tables.setdefault(path, []).append(table)

    def blurred(self, values):
        return (values + self.noise.normal(0, 0.3, values.shape)).round(3)

    def mistaken(self, values, classes):
        wrong = self.noise.random(values.shape) < 0.4
        return np.where(wrong, self.noise.choice(classes, values.shape), values)

    def shuffled(self, table):
        return table.iloc[self.noise.permutation(len(table))]

    def run(self, track, split, content, score):
        """The content is a text, a table, or an archive's texts by their paths."""
        file = self.root / f"{track}-{split}-{len(self.runs)}"
        if isinstance(content, dict):
            file = file.with_suffix(".zip")
            with zipfile.ZipFile(file, "w") as archive:
                for name, text in content.items():
                    archive.writestr(name, text)
        else:
            file = file.with_suffix(".csv")
            write(file, content if isinstance(content, str) else as_text(self.shuffled(content)))
        if split != "train":
            self.runs.append(Run(track, split, file, float(score)))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def as_text(table, separator=","):
    if separator == ",":
        return table.to_csv(index=False)
    return "".join("\t".join(row) + "\n" for row in [table.columns, *table.to_numpy()])


def table(leading, names=(), values=None):
    return pd.DataFrame(leading | {name: values[:, at] for at, name in enumerate(names)})


def ccc(x, y):
    return 2 * np.cov(x, y, bias=True)[0, 1] / (x.var() + y.var() + (x.mean() - y.mean()) ** 2)


def spearman(x, y):
    return stats.spearmanr(x, y).statistic


def mean_of(metric, labels, predictions):
    return np.mean([metric(x, y) for x, y in zip(labels.T, predictions.T, strict=True)])


def each_of(random, classes, count):
    """Every class occurs."""
    return random.permutation(np.resize(classes, count))


def multitask(field):
    names = "Awe Excitement Amusement Awkwardness Fear Horror Distress Triumph Sadness Surprise"
    for split, spelling, ids, random in field.splits("Train", "Val", "Test"):
        count, key = len(ids), {"File_ID": [f"[{one:05}]" for one in ids]}
        scores, ages = random.random((count, 10)).round(3), random.integers(18, 60, count)
        countries = each_of(random, range(4), count)
        speakers = random.integers(0, 8, count) + 10 * SPLITS.index(split)
        leading = key | {"Subject_ID": speakers, "Split": spelling}
        leading |= {"Age": ages, "Country": countries}
        field.add("data_info.csv", table(leading, names.split(), scores))
        guesses = {"Age": field.blurred(ages), "Country": field.mistaken(countries, 4)}
        blurred = field.blurred(scores)
        c = mean_of(ccc, scores, blurred)
        u = metrics.recall_score(countries, guesses["Country"], average="macro")
        m = metrics.mean_absolute_error(ages, guesses["Age"])
        run = table(key | guesses, names.split(), blurred)
        field.run("multitask", split, run, 3 / (1 / c + 1 / u + m))


def detection(field):
    for split, spelling, ids, random in field.splits("train", "devel", "test"):
        places = np.arange(len(ids))
        coaches = [f"{spelling[:2]}_trainer{place // 12}" for place in places]
        key = {"coach": coaches, "segment": places // 4 % 3, "start": places % 4 * 1000}
        labels = each_of(random, [0, 0, 1], len(ids))
        field.add("labels.csv", table(key | {"partition": spelling, "humor": labels}))
        tied = field.blurred(labels * 0.4).round(1)
        run = table(key | {"prediction": tied})
        field.run("humour", split, run, metrics.roc_auc_score(labels, tied))


def paralinguistics(field):
    names = ["Anger", "Boredom", "Interest"]
    for split, spelling, ids, random in field.splits("train", "devel", "test"):
        key = {"filename": [f"{spelling}_{one:04}.wav" for one in range(len(ids))]}
        shares = random.integers(0, 9, (len(ids), 3)) / 8
        field.add(f"share/lab/{spelling}.csv", table(key, names, shares))
        blurred = field.blurred(shares)
        field.run("share", split, table(key, names, blurred), mean_of(spearman, shares, blurred))
    for split, spelling, ids, random in field.splits("train", "devel", "test", items=(20, 35)):
        key = {"filename": [f"{spelling}_{one:04}.wav" for one in range(len(ids))]}
        labels = each_of(random, ["no", "no", "yes"], len(ids))
        field.add(f"requests/lab/{spelling}.csv", table(key | {"label": labels}))
        guesses = field.mistaken(labels, ["no", "yes"])
        score = metrics.recall_score(labels, guesses, average="macro")
        field.run("requests", split, table(key | {"prediction": guesses, "true": "?"}), score)


def video_frames(field):
    classes = "Neutral,Anger,Disgust,Fear,Happiness,Sadness,Surprise,Other"
    for split, spelling, ids, random in field.splits(
        "Train_Set", "Validation_Set", "Test_Set", items=(3, 6)
    ):
        lengths = field.public.integers(40, 70, len(ids))
        videos = np.repeat([f"{one}-25-1280x720" for one in ids], lengths)
        rated = random.random(len(videos)) > 0.1
        va = random.uniform(-0.9, 0.9, (len(videos), 2)).round(3)
        expr = each_of(random, range(8), len(videos))[:, None]
        au = random.integers(0, 2, (len(videos), 3))
        tracks = {
            "va": ("valence,arousal", va, -5, field.blurred(va).clip(-1, 1), ccc),
            "expr": (classes, expr, -1, field.mistaken(expr, 8), _macro_f1),
            "au": ("AU1,AU4,AU25", au, -1, field.mistaken(au, 2), metrics.f1_score),
        }
        for track, (header, labels, code, guesses, metric) in tracks.items():
            coded = np.where(rated[:, None], labels, code)
            for name, text in _by_video(videos, header, coded).items():
                write(field.corpus / track.upper() / spelling / name, text)
            score = mean_of(metric, labels[rated], guesses[rated])
            field.run(track, split, _by_video(videos, header, guesses), score)
            if track == "va":
                frames = np.concatenate([np.arange(length) + 1 for length in lengths])
                images = [f"{v}/{frame:05}.jpg" for v, frame in zip(videos, frames, strict=True)]
                flat = table({"image_location": images}, header.split(","), guesses)
                field.run(track, split, flat, score)


def _macro_f1(labels, predictions):
    return metrics.f1_score(labels, predictions, average="macro")


def _by_video(videos, header, values):
    return {
        f"{video}.txt": f"{header}\n" + rows.to_csv(index=False, header=False)
        for video, rows in pd.DataFrame(values).groupby(videos)
    }


def stress(field):
    for split, spelling, ids, random in field.splits("train", "devel", "test", items=(3, 6)):
        field.add("partition.csv", table({"Id": ids, "Partition": spelling}))
        lengths = field.public.integers(20, 50, len(ids))
        times = np.concatenate([np.arange(1, length + 1) * 500 for length in lengths])
        key = {"timestamp": times, "subject_id": np.repeat(ids, lengths)}
        labels = random.normal(size=(len(times), 2)).round(3)
        guesses, files = field.blurred(labels), {}
        for place, target in enumerate(["physio-arousal", "valence"]):
            for one, rows in table(key | {"value": labels[:, place]}).groupby("subject_id"):
                field.add(f"label_segments/{target}/{one}.csv", rows)
            for one, rows in table(key | {"value": guesses[:, place]}).groupby("subject_id"):
                files[f"{target}/{one}.csv"] = as_text(rows)
        field.run("stress", split, files, mean_of(ccc, labels, guesses))


def podcast(field):
    names = ["EmoAct", "EmoVal", "EmoDom"]
    for split, spelling, ids, random in field.splits("Train", "Development", "Test3"):
        count, key = len(ids), {"FileName": [f"SHOW_{one:04}.wav" for one in ids]}
        labels = each_of(random, list("ACDFHNSUXO"), count)
        ratings = random.uniform(1, 7, (count, 3)).round(2)
        speakers = random.integers(0, 8, count) + 10 * SPLITS.index(split)
        rows = table(key | {"EmoClass": labels}, names, ratings)
        rows = rows.assign(SpkrID=speakers, Gender=random.choice(["Female", "Male"], count))
        field.add("labels_consensus.csv", rows.assign(Split_Set=spelling))
        guesses = field.mistaken(np.where(np.isin(labels, ["X", "O"]), "N", labels), list("ACDF"))
        rated = ~np.isin(labels, ["X", "O"])
        score = _macro_f1(labels[rated], guesses[rated])
        field.run("category", split, table(key | {"EmoClass": guesses}), score)
        blurred = field.blurred(ratings)
        field.run("attributes", split, table(key, names, blurred), mean_of(ccc, ratings, blurred))


def semi_supervised(field):
    classes = ["angry", "happy", "neutral", "sad"]
    for _, spelling, ids, random in field.splits("train", "unlabelled", "test"):
        count, key = len(ids), {"name": [f"sample_{one:08}" for one in ids]}
        labels, valence = each_of(random, classes, count), random.uniform(-4, 4, count).round(2)
        rated = random.random(count) < {"train": 1, "unlabelled": 0, "test": 0.5}[spelling]
        rows = table(key | {"split": spelling, "discrete": labels, "valence": valence})
        rows.loc[~rated, ["discrete", "valence"]] = None
        field.add("labels.csv", rows)
        if spelling == "test":
            guesses, blurred = field.mistaken(labels, classes), field.blurred(valence)
            f1 = metrics.f1_score(labels[rated], guesses[rated], average="weighted")
            score = f1 - 0.25 * metrics.mean_squared_error(valence[rated], blurred[rated])
            field.run("semi", "test", table(key | {"discrete": guesses, "valence": blurred}), score)


def listening_test(field):
    for split, spelling, ids, random in field.splits("train", "dev", "test"):
        key = {"file": [f"utt{one:04}.wav" for one in ids]}
        systems = each_of(random, [f"{spelling[:2]}sys{one}" for one in range(9)], len(ids))
        ratings = random.uniform(1, 5, len(ids)).round(3)
        rows = table(key | {"system": systems, "split": spelling, "mos": ratings})
        field.add("ratings.csv", rows)
        rows = rows.assign(guess=field.blurred(field.blurred(ratings)))
        means = rows.groupby("system")[["mos", "guess"]].mean()
        text = field.shuffled(rows)[["file", "guess"]].to_csv(index=False, header=False)
        field.run("mos", split, text, spearman(means.mos, means.guess))


def _texts(random, count):
    words = ['"so', "tired,", "fine;", "it's", 'no"', "größer", "мерзко", "again", "#what"]
    return [" ".join(random.choice(words, 5)) for _ in range(count)]


def ordinal(field):
    classes = np.array(["0: none", "1: low", "2: moderate", "3: high"])
    for split, spelling, ids, random in field.splits("train", "dev", "test"):
        given = {"ID": [f"Es-{one}" for one in ids], "Tweet": _texts(field.public, len(ids))}
        given["Affect Dimension"] = "joy"
        labels = each_of(random, range(4), len(ids))
        field.add(f"{spelling}.txt", table(given | {"Intensity Class": classes[labels]}))
        guesses = field.mistaken(labels, 4)
        text = as_text(table(given | {"Intensity Class": classes[guesses]}), "\t")
        score = metrics.cohen_kappa_score(labels, guesses, weights="quadratic")
        field.run("intensity", split, text, score)


def semeval_2025(field):
    names = ["anger", "fear", "joy"]
    tasks = {"a": (2, metrics.f1_score), "b": (4, lambda x, y: stats.pearsonr(x, y).statistic)}
    for task, (steps, metric) in tasks.items():
        for split, spelling, ids, random in field.splits("train", "dev", "test"):
            files, scores = {}, {}
            for language in ("deu", "esp", "rus"):
                key = {"id": [f"{language}_{spelling}_track_{task}_{one:05}" for one in ids]}
                labels = random.integers(0, steps, (len(ids), 3))
                rows = table(key | {"text": _texts(field.public, len(ids))}, names, labels)
                field.add(f"track_{task}/{spelling}/{language}.csv", rows)
                guesses = field.mistaken(labels, steps)
                run = table(key, [name.capitalize() for name in names], guesses)
                files[f"track_{task}/pred_{language}.csv"] = as_text(run)
                scores[language] = mean_of(metric, labels, guesses)
            for language, score in scores.items():
                field.run(f"{task}-{language}", split, files, score)


_MAKERS = [multitask, detection, paralinguistics, video_frames, stress, podcast, semi_supervised]
_MAKERS += [listening_test, ordinal, semeval_2025]
MAKERS = {make.__name__.replace("_", "-"): make for make in _MAKERS}
