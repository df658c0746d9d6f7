"""Work on one scan that several measurements, and their drawings, all need."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from pellucid.core.images import Volume

Part = TypeVar("Part")
Result = TypeVar("Result")
How = ParamSpec("How")


def once_a_scan(
    work: Callable[Concatenate[Volume, Part, How], Result],
) -> Callable[Concatenate[Volume, Part, How], Result]:
    """Keeps each result on its scan, so that it goes when the scan does. A part is known by its identity.

    Further arguments must not change the result.
    """

    @wraps(work)
    def shared(volume: Volume, part: Part, /, *how: How.args, **named: How.kwargs) -> Result:
        kept: dict[object, tuple[Part, Result]] = vars(volume).setdefault("_shared", {})
        if (key := (shared, id(part))) not in kept:
            kept[key] = part, work(volume, part, *how, **named)  # with the part, so that its id cannot pass to another
        return kept[key][1]

    return shared
