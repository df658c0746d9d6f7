"""Going on from a shipped network, whose file has each batch normalisation folded into the convolution before it."""

import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from pellucid.networks.shipped import Network


@torch.no_grad()
def start_from(shipped: Network, network: nn.Module, images: Tensor) -> None:
    """`network` then computes what `shipped` does, and `images` set its normalisations. It may have further outputs."""
    graph = onnx.load(shipped.path).graph
    stored = {item.name.removesuffix(".half"): torch.tensor(numpy_helper.to_array(item)) for item in graph.initializer}
    convolutions = iter([[stored[name] for name in node.input[1:]] for node in graph.node if node.op_type == "Conv"])
    folded_biases: list[Tensor] = []

    def set_convolution(layer: nn.Conv2d, _: object) -> None:
        weight, *biases = next(convolutions)
        layer.weight[: len(weight)] = weight
        if layer.bias is None:
            folded_biases.extend(biases)
        else:
            layer.bias[: len(weight)] = biases[0]

    def set_normalisation(layer: nn.BatchNorm2d, inputs: tuple[Tensor]) -> None:
        layer.running_var, layer.running_mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        layer.weight.copy_((layer.running_var + layer.eps).sqrt())
        layer.bias.copy_(layer.running_mean + folded_biases.pop())

    hooks = [
        layer.register_forward_pre_hook(hook)
        for layer in network.modules()
        for kind, hook in ((nn.Conv2d, set_convolution), (nn.BatchNorm2d, set_normalisation))
        if isinstance(layer, kind)
    ]
    network.eval()(images)
    for hook in hooks:
        hook.remove()
