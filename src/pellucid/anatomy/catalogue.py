"""The anatomies, by the names that --anatomy and model files use."""

from pathlib import Path

from pellucid.anatomy.anatomy import Anatomy
from pellucid.anatomy.chest.anatomy import Chest
from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.anatomy.skin.anatomy import Skin
from pellucid.core.errors import UsageError

OTHER = Anatomy()
# In the order in which they are tried. A model file can only choose among these.
ANATOMIES: dict[str, Anatomy] = {item.name: item for item in (Chest(), LungNodule(), Skin(), OTHER)}


def anatomy_named(name: str) -> Anatomy:
    if name not in ANATOMIES:
        raise UsageError(f"--anatomy is '{name}'. Choose from: {', '.join(ANATOMIES)}.")
    return ANATOMIES[name]


def shipped_readers() -> dict[str, Path]:
    return {name: path for anatomy in ANATOMIES.values() for name, path in anatomy.readers.items()}
