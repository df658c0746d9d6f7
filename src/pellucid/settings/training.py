"""What to train."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pellucid.settings import parsers
from pellucid.settings.fields import Typed, option
from pellucid.settings.parsers import Size, names, one_of


@dataclass(frozen=True)
class Training:
    """The model"""

    evidence: tuple[str, ...] = option(
        (), names, "A,B", "What to read: measurements, concepts, patterns, contours. By default, what suits the data."
    )
    anatomy: str | None = option(
        None, str, "NAME", "What the images show: skin, lung-nodule, chest or other. By default it is recognised."
    )
    outcome: str = option(
        "class",
        one_of("class", "grade", "number", "survival"),
        "KIND",
        "What to predict: class (the default), grade, number, or survival from the columns time and event.",
    )
    grades: tuple[str, ...] = option((), names, "A,B", "The grades from the lowest, where their names do not show it.")
    horizons: tuple[float, ...] = option((), parsers.times, "T,T", "The times by which a survival model gives risks.")
    covariates: tuple[str, ...] = option((), names, "A,B", "Sheet columns to read as well, numeric or categorical.")
    preset: str = option("default", one_of("default", "paper"), "NAME", "default, or paper for a method as published.")
    head: str = option("linear", one_of("linear", "tree"), "NAME", "linear or tree.")
    seed: int = option(0, parsers.whole(0), "N", "Seeds every random choice. 0 by default.")
    positive: str | None = option(None, str, "CLASS", "The one of two classes that is to be detected.")
    sensitivity: float | None = option(None, parsers.share, "X", "Set the threshold to find this share of positives.")
    region: str = option(
        "auto", one_of("auto", "mask", "lungs", "whole"), "NAME", "What to read of a scan: auto, mask, lungs or whole."
    )
    size: Size | None = option(None, parsers.grid_size, "DxHxW", "Resize each scan, with the contour paper's preset.")
    concepts_from: str | None = option(
        None, str, "NAME", "Read concepts with this model file, or with a shipped reader: dermoscopy or lung-nodules."
    )
    resolution: int | None = option(
        None, parsers.whole(112), "N", "Read pictures at about N by N pixels. By default it is chosen from the data."
    )
    backbone: tuple[str, ...] = option(
        (), names, "NAME", "For photographs: dermoscopy or any timm model, or several with commas."
    )
    masking: str | None = option(
        None, one_of("none", "segmenter", "given"), "NAME", "Black out the skin by: none, segmenter or given (masks)."
    )
    epochs: Size | None = option(
        None, parsers.epoch_counts, "A,B,C", "Epochs for the encoder, the whole network and the classifier."
    )
    losses: Mapping[str, float] = option(
        {},
        parsers.weights_by_name,
        "NAME=WEIGHT",
        "Weigh a loss; coherence=0 switches that off.",
        "--loss",
        Typed.PAIRS,
    )
    word_vectors: Path | None = option(None, Path, "FILE", "A GloVe text file, in place of the sentence encoder.")
    segmenter: Path | None = option(None, Path, "FILE", "Your own segmenter, in place of the shipped one.")

    @property
    def files(self) -> list[Path]:
        return [Path(file) for file in (self.concepts_from, self.word_vectors, self.segmenter) if file]
