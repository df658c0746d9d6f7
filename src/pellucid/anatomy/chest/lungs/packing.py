"""Found lungs as a few small arrays, for the cache."""

from collections.abc import Mapping
from dataclasses import replace

import msgspec
import numpy as np
from isal import isal_zlib

from pellucid.anatomy.chest.lungs.finding import Lungs
from pellucid.anatomy.chest.lungs.frames import Frame
from pellucid.anatomy.chest.lungs.network import LungMaps
from pellucid.anatomy.chest.lungs.window import Window
from pellucid.networks.shipped import Network

_NOT_KEPT = np.zeros(0)


def packed(lungs: Lungs | None) -> dict[str, np.ndarray]:
    """Of the network's maps, only those that the findings read."""
    if lungs is None:
        return {}
    maps = lungs.maps
    settings = msgspec.json.encode((lungs.window, maps.frame, maps.network))
    contents = {"labels": isal_zlib.compress(lungs.labels.tobytes(), 1), "settings": settings}
    arrays = {name: np.frombuffer(content, np.uint8) for name, content in contents.items()}
    arrays |= {"numbers": maps.numbers, "disease": maps.disease}
    return arrays if maps.pleural is None else arrays | {"pleural": maps.pleural}


def unpacked(arrays: Mapping[str, np.ndarray]) -> Lungs | None:
    if not arrays:
        return None
    window, frame, network = msgspec.json.decode(arrays["settings"].tobytes(), type=tuple[Window, Frame, Network])
    labels = np.frombuffer(bytearray(isal_zlib.decompress(arrays["labels"].tobytes())), np.uint8)
    maps = LungMaps(network, frame, arrays["numbers"], _NOT_KEPT, _NOT_KEPT, _NOT_KEPT, arrays["disease"], _NOT_KEPT)
    return Lungs(labels.reshape(-1, *frame.shape), window, replace(maps, pleural=arrays.get("pleural")))
