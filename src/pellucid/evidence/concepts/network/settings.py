"""The concept method's settings, and its two presets."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from pellucid.anatomy.anatomy import Anatomy
from pellucid.core.errors import UsageError
from pellucid.networks.backbone import full_name
from pellucid.settings.training import Training


class Masking(StrEnum):
    """What blacks out all but the lesion before the network looks."""

    NONE = "none"
    SEGMENTER = "segmenter"
    GIVEN = "given"


@dataclass(frozen=True)
class Design:
    """What a model is: all that prediction needs."""

    backbones: tuple[str, ...] = ("convnext_tiny.fb_in22k", "tf_efficientnetv2_s.in21k")
    strides: tuple[int, ...] = (16, 32)
    masking: Masking = Masking.NONE
    follow_lesion: bool = True  # slide the middle square as far as it takes to hold the lesion
    views: int = 8  # turned and flipped views averaged in a decision
    bounded: bool = True  # smooth maps, pooled on a log scale, and a head that reads probabilities


@dataclass(frozen=True)
class Losses:
    """Each term's weight; 0 switches it off."""

    classification: float = 1.0
    uniqueness: float = 0.4
    semantic: float = 0.4  # equation 2
    counter: float = 0.4  # equation 3
    coherence: float = 0.5  # gamma
    # Equation 4 rewards filling the lesion. Without this, coherence only punishes what lies outside it.
    fill_lesion: bool = True
    balance_classes: bool = False

    def __post_init__(self) -> None:
        weights = [getattr(self, name) for name in LOSS_NAMES]
        if not all(0 <= weight < float("inf") for weight in weights) or not any(weights):
            raise UsageError("A loss's weight must be 0 or more, and at least one must be above 0.")


LOSS_NAMES = ("classification", "uniqueness", "semantic", "counter", "coherence")


@dataclass(frozen=True)
class Schedule:
    """By stage: the encoder and classifier; the whole network; the classifier alone."""

    epochs: tuple[int, int, int] = (100, 30, 10)
    rates: tuple[float, float, float] = (1e-3, 1e-4, 1e-4)
    batch: int = 16
    fewest_batches: int = 1  # an epoch; a small cohort gets smaller batches, and so enough steps
    weight_decay: float = 5e-4
    dropout: float = 0.5
    patience: int = 15  # epochs without a better validation loss before a stage ends
    ridge: float = 0.0  # on the encoder's filters


@dataclass(frozen=True)
class Settings:
    design: Design = field(default_factory=Design)
    losses: Losses = field(default_factory=Losses)
    schedule: Schedule = field(default_factory=Schedule)


PRESETS = {
    "paper": Settings(
        Design(("densenet201.tv_in1k",), (16,), Masking.SEGMENTER, follow_lesion=False, views=1, bounded=False)
    ),
    "default": Settings(
        losses=Losses(0.0, 1.0, 0.02, 0.02, 3.0, fill_lesion=False, balance_classes=True),
        schedule=Schedule((20, 0, 0), (1.5e-2, 1e-5, 1e-3), 32, 13, weight_decay=0.0, dropout=0.0, ridge=1.0),
    ),
}


def network_settings(asked: Training, anatomy: Anatomy) -> Settings:
    """The preset, with the user's changes."""
    preset = PRESETS[asked.preset]
    backbones = tuple(full_name(name) for name in asked.backbone if name != anatomy.backbone)
    masking = asked.masking or preset.design.masking
    if masking == Masking.SEGMENTER and not (asked.segmenter or anatomy.segmenter):
        if asked.masking:
            raise UsageError("--masking segmenter: none ships for these images. Give your own with --segmenter.")
        masking = Masking.NONE
    weights: dict[str, Any] = {}
    for name, weight in asked.losses.items():
        if name not in (*LOSS_NAMES, "mapping"):
            raise UsageError(f"--loss is '{name}'. Choose from: {', '.join(LOSS_NAMES)}, mapping.")
        weights |= dict.fromkeys(("semantic", "counter") if name == "mapping" else (name,), weight)
    return Settings(
        replace(preset.design, backbones=backbones or preset.design.backbones, masking=Masking(masking)),
        replace(preset.losses, **weights),
        replace(preset.schedule, epochs=asked.epochs or preset.schedule.epochs),
    )
