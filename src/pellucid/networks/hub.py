"""Where pretrained weights come from: the hub, or the folder that PELLUCID_WEIGHTS names."""

import os
from pathlib import Path

from pellucid.core.errors import DownloadError
from pellucid.networks.revisions import REVISIONS

_FILE = "model.safetensors"


def in_named_folder(name: str) -> Path | None:
    """The weights of one of timm's networks. None where no folder is named."""
    if not (folder := os.environ.get("PELLUCID_WEIGHTS")):
        return None
    file = Path(folder, name, _FILE)
    if not file.is_file():
        raise DownloadError(f"{file}: PELLUCID_WEIGHTS names this folder. Put the weights of timm/{name} there.")
    return file


def downloaded(name: str) -> str:
    from huggingface_hub import hf_hub_download

    return hf_hub_download(f"timm/{name}", _FILE, revision=REVISIONS[f"timm/{name}"])


def not_loaded(name: str, error: Exception) -> DownloadError:
    return DownloadError(
        f"'{name}' could not be loaded ({str(error)[:120]}). Its weights are downloaded once from "
        "huggingface.co: connect, or name a folder that holds them in PELLUCID_WEIGHTS."
    )
