"""A trained network as one ONNX file."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

_LEAST_HALVED = 2048


def to_onnx(network: torch.nn.Module, example: torch.Tensor, outputs: list[str], any_size: bool = False) -> bytes:
    """With `any_size`, it takes any number of images, whose sides may be any that the network allows."""
    buffer = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The older exporter leaves the sides free, and writes no source paths into the file.
        torch.onnx.export(
            network.eval(),
            (example,),
            buffer,
            input_names=["image"],
            output_names=outputs,
            dynamic_axes={"image": {0: "images", 2: "rows", 3: "columns"}} if any_size else None,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    _halve(model.graph)
    return bytes(model.SerializeToString())


def _halve(graph: onnx.GraphProto) -> None:
    """Large weights are stored in half precision, and widened again when the file is loaded."""
    for tensor in graph.initializer:
        weights = numpy_helper.to_array(tensor)
        name = tensor.name
        if weights.dtype == np.float32 and weights.size >= _LEAST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
