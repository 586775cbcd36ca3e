"""`finetuned-text` against a stock transformers `Trainer` on the same recipe.

The encoder has MiniLM's shape and random weights, and the texts are synthetic. Padding makes a
batch of them 2.4 times as long, as it does with SemEval-2025's texts.
Each side loads the encoder, trains, validates after each epoch, and predicts the test split.
"""

import tempfile
from contextlib import redirect_stdout
from io import StringIO
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers as hf

from affectboard_baselines import runner
from affectboard_baselines.devices import has_bfloat16
from affectboard_baselines.options import Options
from affectboard_baselines.systems.finetuned_text import FinetunedTextSettings
from affectboard_baselines.systems.finetuned_text.learner import LARGEST_GRADIENT, WARM_UP
from affectboard_baselines.workspace import Workspace
from affectboard_scoring import load_challenge

from .harness import medians, report_speedup

SIZES = {"train": 480, "validation": 48, "test": 240}
WORDS = [f"w{number}" for number in range(2_000)]
LABELS = [f"label{number}" for number in range(6)]
MEDIAN_WORDS, SPREAD = 12, 0.6
DEFINITION = f"""
slug = "texts"
title = "Synthetic texts"
data = {{ id = "id", text = "text" }}
tracks = [{{ slug = "labels", kind = "multilabel", labels = "labels.csv", targets = {LABELS} }}]
"""


def write_corpus(folder: Path) -> pd.DataFrame:
    random, rows = np.random.default_rng(0), sum(SIZES.values())
    table = pd.DataFrame(random.integers(0, 2, (rows, len(LABELS))), columns=LABELS)
    table["split"] = np.repeat(list(SIZES), list(SIZES.values()))
    lengths = random.lognormal(np.log(MEDIAN_WORDS), SPREAD, rows).round().astype(int)
    table["text"] = [" ".join(random.choice(WORDS, length)) for length in lengths]
    table.to_csv(folder / "labels.csv", index_label="id")
    (folder / "challenge.toml").write_text(DEFINITION)
    return table


def write_encoder(folder: Path) -> str:
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *WORDS]
    hf.BertTokenizer({token: place for place, token in enumerate(tokens)}).save_pretrained(folder)
    config = hf.BertConfig(vocab_size=len(tokens), hidden_size=384, intermediate_size=1_536)
    hf.BertModel(config).save_pretrained(folder)
    return str(folder)


def stock(encoder: str, table: pd.DataFrame, out: Path) -> None:
    settings, tokenizer = FinetunedTextSettings(), hf.AutoTokenizer.from_pretrained(encoder)
    model = hf.AutoModelForSequenceClassification.from_pretrained(
        encoder, num_labels=len(LABELS), problem_type="multi_label_classification"
    )
    model.bert.embeddings.requires_grad_(False)
    model.bert.encoder.layer[: -settings.layers].requires_grad_(False)
    splits = {
        split: [
            {**tokenizer(text), "labels": labels.tolist()}
            for text, labels in zip(rows.text, rows[LABELS].to_numpy(float), strict=True)
        ]
        for split, rows in table.groupby("split")
    }
    arguments = hf.TrainingArguments(
        str(out),
        num_train_epochs=settings.epochs,
        per_device_train_batch_size=settings.batch,
        per_device_eval_batch_size=settings.batch,
        learning_rate=settings.rate,
        warmup_steps=WARM_UP,
        max_grad_norm=LARGEST_GRADIENT,
        bf16=has_bfloat16(torch.device("cpu")),
        use_cpu=True,
        eval_strategy="epoch",
        save_strategy="no",
        disable_tqdm=True,
    )
    trainer = hf.Trainer(
        model,
        arguments,
        train_dataset=splits["train"],
        eval_dataset=splits["validation"],
        processing_class=tokenizer,  # pads each batch to its longest text
    )
    with redirect_stdout(StringIO()):
        trainer.train()
    trainer.predict(splits["test"])


def main() -> None:
    hf.logging.disable_progress_bar()
    with tempfile.TemporaryDirectory() as scratch:
        folder, runs = Path(scratch), count()
        table, encoder = write_corpus(folder), write_encoder(folder / "encoder")
        track, options = load_challenge(folder).tracks[0], Options("cpu", encoder=encoder)

        def ours() -> None:
            empty = Workspace(folder / f"cache{next(runs)}")
            runner.train("finetuned-text", track, options, empty, folder / "ours")

        times = medians(
            ours, lambda: stock(encoder, table, folder / "stock"), repeats=3, warm_up=False
        )
        report_speedup("finetuned-text, against a stock Trainer", *times, 2)


if __name__ == "__main__":
    main()
