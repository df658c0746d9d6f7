"""Work that several parts of a computation need, and that is kept for as long as its owner is."""

from collections.abc import Callable
from functools import cached_property
from typing import Any


class Memo:
    @cached_property
    def _kept(self) -> dict[Any, Any]:
        return {}

    def once[Result](self, work: Callable[..., Result], *arguments: Any) -> Result:
        """`work(self, *arguments)`, computed at most once."""
        key = (work, *arguments)
        if key not in self._kept:
            result = work(self, *arguments)
            if result is self:  # keeping it would make a cycle, and a whole scan would wait for the garbage collector
                return result
            self._kept[key] = result
        kept: Result = self._kept[key]
        return kept
