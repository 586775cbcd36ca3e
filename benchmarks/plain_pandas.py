"""The usual scoring script, for the point score alone: `plain_pandas.py LABELS PREDICTIONS`."""

import sys

import audmetric
import numpy as np
import pandas as pd


def score(labels_path, predictions_path):
    labels, predictions = pd.read_csv(labels_path), pd.read_csv(predictions_path)
    test = labels[labels.Split == "Test"]
    both = test.merge(predictions, on="File_ID", suffixes=("", "_predicted"))
    targets = predictions.columns[1:]
    scores = [audmetric.concordance_cc(both[name], both[f"{name}_predicted"]) for name in targets]
    return np.mean(scores)


if __name__ == "__main__":
    print(score(*sys.argv[1:]))
