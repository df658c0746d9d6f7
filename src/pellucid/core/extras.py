"""Optional dependencies."""

from importlib.util import find_spec

from pellucid.core.errors import MissingExtraError

_MODULES = {
    "concepts": ("torch", "torchvision", "timm", "transformers"),
    "onnx": ("torch", "torchvision", "timm", "onnx", "onnxscript"),
    "cluster": ("distributed",),
}


def has_extra(extra: str) -> bool:
    return all(find_spec(module) for module in _MODULES[extra])


def require_extra(extra: str, purpose: str, otherwise: str = "") -> None:
    if not has_extra(extra):
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra, which is not installed. Install Pellucid again with [{extra}] "
            f'after its folder or wheel, as in: pip install ".[{extra}]". {otherwise}'.rstrip()
        )
