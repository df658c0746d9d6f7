"""Things that belong together because links join them."""

from collections.abc import Iterable


def components(count: int, *links: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` things, the number of one that stands for all that it is joined to."""
    parents = list(range(count))

    def root(row: int) -> int:
        while parents[row] != row:
            parents[row] = parents[parents[row]]
            row = parents[row]
        return row

    for pairs in links:
        for one, other in pairs:
            parents[root(one)] = root(other)
    return [root(row) for row in range(count)]
