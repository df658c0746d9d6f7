"""Where the networks run, and at what precision."""

import threading
import timeit
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import torch

from pellucid.core.errors import UsageError

# torch has one random state a process, and a cluster's worker may run several fits at once.
_RANDOM_STATE = threading.RLock()


def resolve_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise UsageError(f"--device {name} is not available here. Use cpu, or auto.") from error
    if device.type == "cuda":
        # TF32 rounds float32 to ten bits, so a GPU would decide differently from a CPU.
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    return device


def device_type(name: str) -> str:
    """For the cache's keys, since devices round differently."""
    return resolve_device(name).type


def on_one_core() -> None:
    """In a thread that works beside others. Its own setting is all that changes."""
    if threading.current_thread() is not threading.main_thread() and torch.get_num_threads() > 1:
        torch.set_num_threads(1)


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 for training on a GPU that has it."""
    enabled = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda", dtype=torch.bfloat16, enabled=enabled)


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for a block, and leave the caller's random state as it was."""
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_available() else []
    with _RANDOM_STATE, torch.random.fork_rng(devices=gpus):
        torch.manual_seed(seed)
        yield


@cache
def fastest_precision(device: torch.device) -> torch.dtype:
    """bfloat16 is a few times as fast on most processors that have it, but torch does not use it on all of them."""
    if device.type != "cpu" or not any(has for name, has in torch.cpu.get_capabilities().items() if "bf16" in name):
        return torch.float32

    def seconds(kind: torch.dtype) -> float:
        matrix = torch.ones(512, 512, dtype=kind)
        return min(timeit.repeat(lambda: matrix @ matrix, number=1, repeat=8))

    return min(torch.bfloat16, torch.float32, key=seconds)
