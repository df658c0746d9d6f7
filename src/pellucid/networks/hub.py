"""Where pretrained weights come from: the hub, or the folder that PELLUCID_WEIGHTS names."""

import os
from pathlib import Path
from typing import Any

from huggingface_hub import constants, hf_hub_download

from pellucid.core.errors import DownloadError
from pellucid.networks.revisions import REVISIONS

_FILE = "model.safetensors"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

# Some mirrors have their users set a timeout of decades, which overflows the client's sockets. A day is as good.
constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)


def in_named_folder(name: str) -> Path | None:
    """The weights of one of timm's networks. None where no folder is named."""
    if not (folder := os.environ.get("PELLUCID_WEIGHTS")):
        return None
    file = Path(folder, name, _FILE)
    if not file.is_file():
        raise DownloadError(f"{file}: PELLUCID_WEIGHTS names this folder. Put the weights of timm/{name} there.")
    return file


def downloaded(name: str) -> str:
    return hf_hub_download(f"timm/{name}", _FILE, revision=REVISIONS[f"timm/{name}"])


def sentence_encoder() -> tuple[Any, Any]:
    """Its tokenizer and its network."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    revision = REVISIONS[SENTENCE_ENCODER]
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(SENTENCE_ENCODER, revision=revision)
        encoder = transformers.AutoModel.from_pretrained(
            SENTENCE_ENCODER, revision=revision, use_safetensors=True
        ).eval()
    except OSError as error:
        raise DownloadError(
            f"{SENTENCE_ENCODER} could not be loaded. It is downloaded once from huggingface.co: connect, "
            "or give a GloVe file with --word-vectors."
        ) from error
    return tokenizer, encoder


def not_loaded(name: str, error: Exception) -> DownloadError:
    return DownloadError(
        f"'{name}' could not be loaded ({str(error)[:120]}). Its weights are downloaded once from "
        "huggingface.co: connect, or name a folder that holds them in PELLUCID_WEIGHTS."
    )
