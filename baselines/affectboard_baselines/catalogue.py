"""The reference systems and their options. Importing this loads none of the packages that train them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from affectboard_scoring import Track


@dataclass(frozen=True)
class Options:
    """What is left at None follows the system's recipe."""

    seeds: int | None = None
    epochs: int | None = None
    device: str = "auto"
    short: bool = False
    search: bool = False
    encoder: str | None = None


@dataclass(frozen=True)
class System:
    name: str
    title: str
    implementation: str  # the `Recipe` subclass, as module:class within this package
    kinds: tuple[str, ...]
    media: tuple[str, ...]  # any one of these will do
    recipe: str
    features_file: str | None = None
    paper: bool = True

    def departures(self, options: Options) -> list[str]:
        """How a run with these options differs from the full recipe, in words."""
        found = ["short recipe"] if options.short else []
        for name, count in (("epoch", options.epochs), ("seed", options.seeds)):
            if count:
                found.append(f"{count} {name}{'s' if count > 1 else ''}")
        return [*found, "another encoder"] if options.encoder else found

    def suits(self, track: Track) -> bool:
        return self.fits(track.kind.name, list(track.corpus.media))

    def fits(self, kind: str, media: list[str]) -> bool:
        return kind in self.kinds and any(name in media for name in self.media)


_CLIPS = ("regression", "classification")
_TRACES = ("continuous",)
_FEATURE_NETWORK = (
    "standardised on the training split, feed a network with hidden layers of 128, 64 and 32 units. Adam at 1e-3 "
    "with weight decay 1e-4, batches of 8, at most 25 epochs with a patience of 5. The best of five seeds on "
    "validation is kept. After Baird et al. 2022."
)
_BAGS = (
    "Every 0.1 s, the words in a centred 6 s window are counted as log10(count + 1), and shifted by the raters' "
    "delay, which is chosen on validation. "
)

SYSTEMS = {
    system.name: system
    for system in (
        System(
            name="compare",
            title="ComParE",
            implementation="audio.functionals:Compare",
            kinds=_CLIPS,
            media=("features-ComParE", "audio"),
            recipe=f"The 6,373 `ComParE_2016` functionals of openSMILE, {_FEATURE_NETWORK}",
            features_file="compare-features.npz",
        ),
        System(
            name="egemaps",
            title="eGeMAPS",
            implementation="audio.functionals:Egemaps",
            kinds=_CLIPS,
            media=("features-eGeMAPS", "audio"),
            recipe=f"The 88 `eGeMAPSv02` functionals of openSMILE, {_FEATURE_NETWORK}",
            features_file="egemaps-features.npz",
        ),
        System(
            name="end2you",
            title="End2You",
            implementation="audio.end2you:End2You",
            kinds=_CLIPS,
            media=("audio",),
            recipe="The waveform is cut into frames of 0.1 s. Emo-18, three blocks of convolution, batch norm and "
            "pooling, encodes each frame, and a two-layer LSTM of 256 units reads them. Adam at 1e-4, batches of 8, "
            "30 epochs, of which the best on validation is kept. After Baird et al. 2022, but with a running average "
            "of one seed's weights in place of the best of five seeds, and batch norm that never sees padding frames.",
        ),
        System(
            name="pretrained-audio",
            title="Pretrained audio encoder",
            implementation="audio.pretrained:PretrainedAudio",
            kinds=_CLIPS,
            media=("audio",),
            recipe="A frozen speech encoder, by default Whisper small's, runs on the clip's own length. The mean and "
            "deviation over time of its attention heads feed one ridge regression per layer. Their average goes "
            "through a small logistic model, where that does better on validation. Not from the papers.",
            features_file="pretrained-audio-features.npz",
            paper=False,
        ),
        System(
            name="botw-svr",
            title="BoTW with SVR",
            implementation="text.svr:BotwSvr",
            kinds=_TRACES,
            media=("transcripts",),
            recipe=f"{_BAGS}One linear support vector regressor per dimension, with C chosen on validation from "
            "2^-15 to 2^0. The text baseline of AVEC 2017.",
            features_file="botw-features.npz",
        ),
        System(
            name="botw",
            title="BoTW network",
            implementation="text.botw:Botw",
            kinds=_TRACES,
            media=("transcripts",),
            recipe=f"{_BAGS}One network per dimension, with hidden layers of 256 (linear), 64 and 16 units, learns "
            "with the loss (MSE / covariance)², added all-zero rows and input noise. The best of five seeds on "
            "validation is kept, and LRP-Z says which words made each value. After Pandit et al. 2019.",
            features_file="botw-features.npz",
        ),
        System(
            name="pretrained-text",
            title="Pretrained text encoder",
            implementation="text.pretrained:PretrainedText",
            kinds=_TRACES,
            media=("transcripts",),
            recipe="A frozen sentence encoder, by default multilingual MiniLM, turns each utterance into a vector. "
            "Ridge regression rates it, and a filter learned from the training labels smooths and delays the "
            "ratings as the raters did. Not from the papers.",
            paper=False,
        ),
    )
}
