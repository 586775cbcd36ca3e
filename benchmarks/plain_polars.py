"""The same script with polars, which uses every core: `plain_polars.py LABELS PREDICTIONS`."""

import sys

import polars as pl


def concordance(name):
    label, predicted = pl.col(name), pl.col(f"{name}_predicted")
    spread = label.var(ddof=0) + predicted.var(ddof=0) + (label.mean() - predicted.mean()) ** 2
    return (2 * pl.cov(label, predicted, ddof=0) / spread).alias(name)


def score(labels_path, predictions_path):
    labels, predictions = pl.scan_csv(labels_path), pl.scan_csv(predictions_path)
    test = labels.filter(pl.col("Split") == "Test")
    both = test.join(predictions, on="File_ID", suffix="_predicted")
    targets = predictions.collect_schema().names()[1:]
    return both.select(map(concordance, targets)).collect().mean_horizontal().item()


if __name__ == "__main__":
    print(score(*sys.argv[1:]))
