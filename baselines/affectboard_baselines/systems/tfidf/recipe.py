"""A linear head on the TF-IDF of words and of characters."""

from collections.abc import Sequence

from scipy import sparse

from affectboard_scoring import Problem, Refusal
from affectboard_scoring.contract.splits import TRAIN

from ...decisions import outputs_of
from ...features.bags import Sparse
from ...features.tfidf import COUNTERS, rarity, shared_terms, weighted
from ...heads.linear import LinearHead, fit_linear
from ...model import Model
from ...options import Options
from ...outputs import Soft
from ...recipes.recipe import Fit
from ...recipes.texts import TextRecipe
from ...training.trainer import Trainer
from ...workspace import Workspace


class Tfidf(TextRecipe):
    packages = ("scipy",)
    uses_device = False

    def fit(self, trainer: Trainer) -> Fit:
        training, rarities, terms = self.task.slices[TRAIN], {}, {}
        blocks: list[Sparse] = []
        for name, count in COUNTERS.items():
            self.workspace.report("Counting", len(blocks), len(COUNTERS))
            counts, found = count(self.texts, None)
            kept = shared_terms(counts[training])
            counts, terms[name] = counts[:, kept], [found[column] for column in kept]
            rarities[name] = rarity(counts[training])
            blocks.append(weighted(counts, rarities[name]))
        if not any(terms.values()):
            raise Refusal(Problem("no_words", "No two training texts share a letter", "Add more."))
        features = sparse.hstack(blocks, "csr")
        head, soft, chosen = fit_linear(features, self.task, self.workspace, self.usable_rows())
        model = self.model(Model.of_arrays(head.arrays | rarities, {}).tensors, terms=terms)
        chosen |= {f"terms of {name}": len(some) for name, some in terms.items()}
        return self.finish(
            model, soft, parameters=head.parameters, chosen=chosen, notes=self.notes()
        )

    @classmethod
    def text_scores(
        cls, model: Model, texts: Sequence[str], options: Options, workspace: Workspace
    ) -> Soft:
        arrays, terms = model.arrays(), model.details["terms"]
        blocks = [
            weighted(count(texts, terms[name])[0], arrays[name]) for name, count in COUNTERS.items()
        ]
        return LinearHead(arrays, outputs_of(model)).soft(sparse.hstack(blocks, "csr"))
