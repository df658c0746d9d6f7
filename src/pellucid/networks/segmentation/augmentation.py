"""Variety that dermatoscopes bring: angle, magnification, light, and black frames."""

import torch
from torch import Tensor
from torch.nn import functional


def augmented(images: Tensor, masks: Tensor) -> tuple[Tensor, Tensor]:
    """Images (n, 3, side, side) in 0..1 and masks (n, side, side), varied together."""
    count = len(images)
    device = images.device

    def between(low: float, high: float, *shape: int) -> Tensor:
        return low + (high - low) * torch.rand(count, *shape, device=device)

    # Half the images are magnified until the lesion fills much of the view, as close-ups do.
    filling = (masks.mean((1, 2)) / between(0.25, 1.1)).sqrt().clamp(0.3, 1.0)
    view = torch.where(between(0, 1) < 0.5, filling, between(0.75, 1.15))
    angle = between(0, 2 * torch.pi)
    stretch = between(0.85, 1.18)
    across = view * stretch * between(-1, 1).sign()
    down = view / stretch
    shift = between(-0.15, 0.15, 2) * view[:, None]
    rows = [angle.cos() * across, -angle.sin() * down, shift[:, 0]]
    rows += [angle.sin() * across, angle.cos() * down, shift[:, 1]]
    grid = functional.affine_grid(torch.stack(rows, 1).view(-1, 2, 3), list(images.shape), align_corners=False)
    both = torch.cat([images, masks[:, None]], 1)
    both = functional.grid_sample(both, grid, padding_mode="reflection", align_corners=False)
    images = both[:, :3]
    masks = both[:, 3]

    grey = images.mean(1, keepdim=True)
    images = grey + (images - grey) * between(0.6, 1.6, 1, 1, 1)
    mean = images.mean((2, 3), keepdim=True)
    images = (mean + (images - mean) * between(0.7, 1.4, 1, 1, 1)) * between(0.8, 1.2, 1, 1, 1)
    images = (images * between(0.85, 1.15, 3, 1, 1)).clamp(0, 1) ** between(0.75, 1.35, 1, 1, 1)

    axis = torch.linspace(-1, 1, images.shape[-1], device=device)
    y = axis.view(1, -1, 1) + between(-0.1, 0.1, 1, 1)
    x = axis.view(1, 1, -1) + between(-0.1, 0.1, 1, 1)
    radius = (x**2 + (y * between(0.7, 1.0, 1, 1)) ** 2).sqrt()
    vignette = torch.sigmoid((between(0.8, 1.3, 1, 1) - radius) / between(0.005, 0.06, 1, 1))
    frame = ((x.abs() < between(0.75, 1.05, 1, 1)) & (y.abs() < between(0.75, 1.05, 1, 1))).float()
    kind = between(0, 1, 1, 1)
    light = torch.where(kind < 0.35, vignette, torch.where(kind < 0.5, frame, 1.0))
    return images * light[:, None] + (1 - light[:, None]) * between(0, 0.08, 1, 1, 1), masks * (light > 0.5)
