"""Any timm network as a source of feature maps."""

import logging
from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn

from pellucid.core.errors import UsageError
from pellucid.networks.hub import in_named_folder, not_loaded
from pellucid.networks.revisions import REVISIONS

SIDE = 224
# The concept paper's three, with the weights that it used.
_SHORT_NAMES = {
    "resnet101": "resnet101.tv_in1k",
    "densenet201": "densenet201.tv_in1k",
    "seresnext": "seresnext26d_32x4d.bt_in1k",
}


def full_name(name: str) -> str:
    return _SHORT_NAMES.get(name.lower().replace("-", ""), name)


def create_network(name: str, pretrained: bool, **options: Any) -> Any:
    # A name with a source prefix would make timm fetch an architecture named by a model file.
    if ":" in name or not timm.is_model(name):
        raise UsageError(f"'{name}' is not a timm model. Choose one of timm.list_pretrained().")
    logging.getLogger("timm").setLevel(logging.ERROR)  # it warns of the classifier that we leave out
    if pretrained and (file := in_named_folder(name)):
        options["pretrained_cfg_overlay"] = {"file": str(file)}
    elif pretrained and (revision := REVISIONS.get(f"timm/{name}")):
        options["pretrained_cfg_overlay"] = {"hf_hub_id": f"timm/{name}@{revision}"}
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except (OSError, RuntimeError) as error:
        raise not_loaded(name, error) from error


class Normalise(nn.Module):
    """From RGB in 0..1 to what a pretrained network expects."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.register_buffer("mean", torch.tensor(network.pretrained_cfg["mean"]).view(1, 3, 1, 1))
        self.register_buffer("deviation", torch.tensor(network.pretrained_cfg["std"]).view(1, 3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return ((images - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)


class Backbone(nn.Module):
    """A network cut off after the deepest of the wanted strides, giving its maps at each."""

    def __init__(self, name: str, strides: Sequence[int], pretrained: bool) -> None:
        super().__init__()
        try:
            with torch.device("meta"):
                outline = create_network(name, False, features_only=True)
        except (TypeError, AttributeError) as error:
            raise UsageError(f"'{name}' gives no feature maps. Choose another backbone.") from error
        offered = {outline.feature_info.reduction(at): at for at in outline.feature_info.out_indices}
        nearest = {min(offered, key=lambda offer: abs(offer - stride)) for stride in strides}
        options = {"img_size": SIDE} if outline.pretrained_cfg.get("fixed_input_size") else {}
        indices = [offered[stride] for stride in sorted(nearest)]
        self.network = create_network(name, pretrained, features_only=True, out_indices=indices, **options)
        self.normalise = Normalise(self.network)
        self.channels: list[int] = self.network.feature_info.channels()
        self._channels_last = getattr(self.network, "output_fmt", "") == "NHWC"
        self.to(memory_format=torch.channels_last).eval()

    def forward(self, images: Tensor) -> list[Tensor]:
        """Maps as (image, row, column, channel), the finest first."""
        maps = self.network(self.normalise(images))
        return [depth if self._channels_last else depth.permute(0, 2, 3, 1) for depth in maps]
