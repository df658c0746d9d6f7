"""The trained network as one ONNX file."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from training.dermoscopy.network import DermoscopyNetwork, Outputs

_LEAST_HALVED = 2048


def to_onnx(network: DermoscopyNetwork) -> bytes:
    """For any number of images, whose sides may be any multiples of 32."""
    buffer, free = io.BytesIO(), {0: "images", 2: "rows", 3: "columns"}
    with warnings.catch_warnings(action="ignore"):
        # The older exporter leaves the sides free, and writes no source paths into the file.
        torch.onnx.export(
            network.eval(),
            (torch.zeros(2, 3, 192, 256),),
            buffer,
            input_names=["image"],
            output_names=list(Outputs._fields),
            dynamic_axes={"image": free},
            dynamo=False,
        )
    graph = (model := onnx.load_from_string(buffer.getvalue())).graph
    _halve(graph)
    return bytes(model.SerializeToString())


def _halve(graph: onnx.GraphProto) -> None:
    """Large weights are stored in half precision, and widened again when the file is loaded."""
    for tensor in graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size >= _LEAST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
