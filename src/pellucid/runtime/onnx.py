"""Running a shipped network, without torch."""

from functools import cache
from pathlib import Path
from typing import Any


@cache
def session(network: Path) -> Any:
    """It takes one core, and any number of threads may share it."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
