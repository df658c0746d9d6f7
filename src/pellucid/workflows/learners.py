"""From a recipe to a learner."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pellucid.core.errors import UsageError
from pellucid.core.extras import require_extra
from pellucid.workflows.options import Recipe, checked_size, listed, one_of, three_numbers

if TYPE_CHECKING:
    from pellucid.concepts.learner import ConceptLearner
    from pellucid.contours.extraction import Extraction
    from pellucid.contours.learner import ContourLearner

_OWN_OPTIONS = {
    "contours": ("size", "head", "region"),
    "concepts": ("backbone", "masking", "epochs", "losses", "word_vectors", "segmenter"),
}


def make_learner(recipe: Recipe, method: str) -> "ContourLearner | ConceptLearner":
    for owner, names in _OWN_OPTIONS.items():
        for name in (name for name in names if owner != method and getattr(recipe, name)):
            option = "--loss" if name == "losses" else f"--{name.replace('_', '-')}"
            raise UsageError(f"{option} belongs to the {owner} method, and this is {method}. Leave it out.")
    return concept_learner(recipe) if method == "concepts" else contour_learner(recipe)


def make_extraction(recipe: Recipe) -> "Extraction":
    from pellucid.contours.extraction import Extraction, Region

    size = None if recipe.size is None else checked_size("--size", recipe.size)
    return Extraction(recipe.preset, size, Region(one_of("--region", recipe.region or "auto", list(Region))))


def contour_learner(recipe: Recipe) -> "ContourLearner":
    from pellucid.contours.learner import ContourLearner

    return ContourLearner(make_extraction(recipe), recipe.head or "linear", recipe.seed, recipe.sensitivity)


def concept_learner(recipe: Recipe) -> "ConceptLearner":
    require_extra("concepts", "The concept method")
    from pellucid.concepts.backbone import full_name
    from pellucid.concepts.learner import ConceptLearner
    from pellucid.concepts.settings import LOSS_NAMES, PRESETS, Masking, Settings

    preset = PRESETS[recipe.preset]
    design, schedule = preset.design, preset.schedule
    if recipe.backbone:
        design = replace(design, backbones=tuple(map(full_name, listed(recipe.backbone))))
    if recipe.masking:
        design = replace(design, masking=Masking(one_of("--masking", recipe.masking, list(Masking))))
    if recipe.epochs:
        schedule = replace(schedule, epochs=three_numbers("--epochs", recipe.epochs, "100,30,10"))
    weights: dict[str, Any] = {}
    for name, weight in recipe.losses.items():
        both = one_of("--loss", name, (*LOSS_NAMES, "mapping")) == "mapping"
        try:
            weights |= dict.fromkeys(("semantic", "counter") if both else (name,), float(weight))
        except ValueError:
            raise UsageError(f"--loss {name} is '{weight}'. Give a number; 0 switches it off.") from None
    return ConceptLearner(
        Settings(design, replace(preset.losses, **weights), schedule),
        word_vectors=Path(recipe.word_vectors) if recipe.word_vectors else None,
        segmenter=Path(recipe.segmenter) if recipe.segmenter else None,
        seed=recipe.seed,
        sensitivity=recipe.sensitivity,
    )
