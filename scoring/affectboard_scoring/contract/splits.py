"""The splits that every challenge knows by name. A definition may add others."""

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
UNLABELLED = "unlabelled"  # its items are for learning from, and have no labels
IGNORED = "ignored"  # its rows are no part of the challenge
