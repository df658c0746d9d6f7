"""The trained network as one ONNX file."""

import logging
import warnings

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from training.dermoscopy.network import DermoscopyNetwork, Outputs

_LEAST_HALVED = 2048


def to_onnx(network: DermoscopyNetwork) -> bytes:
    """For any number of images, whose sides may be any multiples of 32."""
    for chatty in ("torch.onnx", "onnxscript", "onnx_ir"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    free = torch.export.Dim.DYNAMIC
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            (torch.zeros(2, 3, 192, 256),),
            input_names=["image"],
            output_names=Outputs._fields,
            dynamic_shapes=({0: free, 2: free, 3: free},),
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    graph = (model := program.model_proto).graph
    # The exporter notes each node's stack trace, which holds the user's own paths.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        part.ClearField("metadata_props")
    graph.ClearField("value_info")
    _halve(graph)
    return bytes(model.SerializeToString())


def _halve(graph: onnx.GraphProto) -> None:
    """Large weights are stored in half precision, and widened again when the file is loaded."""
    for tensor in graph.initializer:
        weights, name = numpy_helper.to_array(tensor), tensor.name
        if weights.dtype == np.float32 and weights.size >= _LEAST_HALVED:
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
