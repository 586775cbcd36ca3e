"""`tfidf`: words and runs of characters, with a linear head."""

from ...system import EVERY_KIND, ITEMS, TEXT, System

SYSTEM = System(
    name="tfidf",
    title="TF-IDF",
    recipe=(
        "TF-IDF of each text's words, pairs of words, and runs of 1 to 5 characters. Ridge "
        "regression learns from them, with its strength, calibration and thresholds chosen by "
        "cross-validation. Not from the papers."
    ),
    kinds=EVERY_KIND,
    rows=(ITEMS,),
    media=(TEXT, "transcripts"),
    implementation=f"{__name__}.recipe:Tfidf",
    by_default=True,
)
