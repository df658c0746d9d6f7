"""A vector for each concept's name."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch

from pellucid.core.errors import InputError
from pellucid.networks.hub import sentence_encoder
from pellucid.reading.refusals import decoding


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
    tokenizer, encoder = sentence_encoder()
    with torch.no_grad():
        tokens = [encoder(**tokenizer(name, truncation=True, return_tensors="pt")) for name in names]
    return np.stack([encoded.last_hidden_state[0].mean(0).numpy() for encoded in tokens])
