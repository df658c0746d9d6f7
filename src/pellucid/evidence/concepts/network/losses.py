"""The paper's losses, summed over concepts and averaged over images. An unknown label is NaN, and is left out."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from pellucid.evidence.concepts.network.network import Response
from pellucid.evidence.concepts.network.settings import Losses

# The paper's alpha and beta.
SEMANTIC_MARGIN = 1.0
COUNTER_MARGIN = 0.5
PRESENT_FROM = 0.5  # a grade, as a share of its scale
_JOINT_DIMENSIONS = 24
_EPSILON = 1e-6


def classification(class_scores: Tensor, targets: Tensor, class_weights: Tensor) -> Tensor:
    return (functional.cross_entropy(class_scores, targets, reduction="none") * class_weights[targets]).mean()


def uniqueness(logits: Tensor, truth: Tensor) -> Tensor:
    """Equation 1."""
    each = functional.binary_cross_entropy_with_logits(logits, truth.nan_to_num(), reduction="none")
    return (each * ~truth.isnan()).sum(1).mean()


def semantic(similarity: Tensor, truth: Tensor) -> Tensor:
    """Equation 2. `similarity[i, k, j]` is the cosine between image i's map k and phrase j."""
    own = similarity.diagonal(dim1=1, dim2=2)
    others = 1 - torch.eye(truth.shape[1], device=truth.device)
    hinges = functional.relu(similarity - own[..., None] + SEMANTIC_MARGIN) * others
    return (hinges.sum(2) * (truth >= PRESENT_FROM)).sum(1).mean()


def counter(similarity: Tensor, truth: Tensor) -> Tensor:
    """Equation 3, over concepts present in an image and absent from its counter image: the one before it."""
    own = similarity.diagonal(dim1=1, dim2=2)
    contrasted = (truth >= PRESENT_FROM) & (truth.roll(1, 0) == 0)
    return (functional.relu(own.roll(1, 0) - own + COUNTER_MARGIN) * contrasted).sum(1).mean()


def coherence(maps: Tensor, lesions: Tensor, truth: Tensor) -> Tensor:
    """Equation 4, as Dice's loss. It has no gradient for an empty target, so an absent concept pays its mean."""
    lesions = lesions[:, None]
    dice = 2 * (maps * lesions).sum((2, 3)) / ((maps**2).sum((2, 3)) + (lesions**2).sum((2, 3)) + _EPSILON)
    return ((1 - dice) * (truth >= PRESENT_FROM) + maps.mean((2, 3)) * (truth == 0)).sum(1).mean()


def containment(maps: Tensor, lesions: Tensor, truth: Tensor) -> Tensor:
    """Coherence that leaves a map free to peak on its structure: the share of it that lies outside the lesion."""
    outside = (maps * (1 - lesions[:, None])).sum((2, 3)) / (maps.sum((2, 3)) + _EPSILON)
    return (outside * ~truth.isnan() + maps.mean((2, 3)) * (truth == 0)).sum(1).mean()


class Objective(nn.Module):
    """Equation 5, with the two embeddings into the joint space, which only training needs."""

    phrases: Tensor
    class_weights: Tensor

    def __init__(self, weights: Losses, phrases: Tensor, cells: int, class_weights: Tensor) -> None:
        super().__init__()
        self.weights = weights
        self.register_buffer("phrases", phrases)
        self.register_buffer("class_weights", class_weights)
        self.embed_map = nn.Linear(cells, _JOINT_DIMENSIONS, bias=False)
        self.embed_phrase = nn.Linear(phrases.shape[1], _JOINT_DIMENSIONS, bias=False)

    def forward(
        self, response: Response, class_scores: Tensor, targets: Tensor, truth: Tensor, lesions: Tensor
    ) -> dict[str, Tensor]:
        """The terms that are switched on, unweighted."""
        visual = functional.normalize(self.embed_map(response.maps.flatten(2)), dim=2, eps=1e-4)
        similarity = visual @ functional.normalize(self.embed_phrase(self.phrases), dim=1).T
        lesions = functional.adaptive_avg_pool2d(lesions, (response.maps.shape[2], response.maps.shape[3]))
        terms = {
            "classification": lambda: classification(class_scores, targets, self.class_weights),
            "uniqueness": lambda: uniqueness(response.concept_logits, truth),
            "semantic": lambda: semantic(similarity, truth),
            "counter": lambda: counter(similarity, truth),
            "coherence": lambda: (coherence if self.weights.fill_lesion else containment)(
                response.maps, lesions, truth
            ),
        }
        return {name: term() for name, term in terms.items() if getattr(self.weights, name)}

    def total(self, terms: dict[str, Tensor]) -> Tensor:
        return torch.stack([getattr(self.weights, name) * value for name, value in terms.items()]).sum()
