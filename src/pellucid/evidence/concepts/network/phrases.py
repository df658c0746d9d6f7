"""A vector for each concept's name."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from pellucid.core.errors import DownloadError, InputError
from pellucid.networks.revisions import REVISIONS
from pellucid.reading.refusals import decoding

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def glove_vectors(names: Sequence[str], path: Path) -> np.ndarray:
    """The sum of each name's words' vectors, leaving out "and"."""
    phrases = [[word for word in re.findall(r"[^\W_]+", name.lower()) if word != "and"] or [name] for name in names]
    wanted = {word for phrase in phrases for word in phrase}
    with decoding(path, "GloVe text"), path.open(encoding="utf-8-sig") as file:
        lines = (line.partition(" ") for line in file)
        vectors = {word: np.array(numbers.split(), dtype=np.float32) for word, _, numbers in lines if word in wanted}
        if missing := sorted(wanted - vectors.keys()):
            raise InputError(
                f"{path}: it has no vector for {', '.join(missing)}. Reword those concepts, or leave "
                "--word-vectors out."
            )
        return np.stack([np.sum([vectors[word] for word in phrase], axis=0) for phrase in phrases])


@cache
def sentence_vectors(names: tuple[str, ...]) -> np.ndarray:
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
    with torch.no_grad():
        tokens = [encoder(**tokenizer(name, truncation=True, return_tensors="pt")) for name in names]
    return np.stack([encoded.last_hidden_state[0].mean(0).numpy() for encoded in tokens])
