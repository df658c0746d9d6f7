"""An image with the region that is read in it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from pellucid.anatomy.clipping import Clipping
from pellucid.anatomy.forms import Form
from pellucid.core.memo import Memo
from pellucid.core.places import Picture, Place


class View(Memo, ABC):
    """What its features and their drawings share is computed `once` on it."""

    @property
    @abstractmethod
    def form(self) -> Form: ...

    @abstractmethod
    def picture(self, places: Sequence[Place], every_slice: bool) -> Picture:
        """As its reader is to see it, with room for these places, which come weightiest first."""

    @property
    def notes(self) -> tuple[str, ...]:
        return ()

    @property
    def doubts(self) -> tuple[str, ...]:
        return ()

    @property
    def fault(self) -> str:
        """Why its anatomy's region could not be looked for, if the user can mend that."""
        return ""

    @property
    def extent(self) -> float:
        """The region's share of the image."""
        return 1.0

    @property
    def clipping(self) -> Clipping:
        return Clipping()

    @property
    def window(self) -> np.ndarray | None:
        """How an 8-bit scan's pixels are spread over the grey range."""
        return None
