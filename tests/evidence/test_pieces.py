import numpy as np
import pytest
from scipy.ndimage import label

from pellucid.evidence.scans.pieces import pieces_of


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize("density", [0, 0.1, 0.3, 0.6, 1])
def test_pieces_are_scipys(connectivity, density):
    inside = np.random.default_rng(0).random((7, 20, 23)) < density
    touching = np.zeros((3, 3, 3), bool)
    touching[:, 1, 1] = touching[1, 1] = touching[1, :, 1] = True
    touching[1] |= connectivity == 8
    ours, (theirs, count) = pieces_of(inside, connectivity), label(inside, touching)
    assert np.array_equal(ours > 0, inside)
    assert len(set(zip(ours[inside], theirs[inside], strict=True))) == len(set(ours[inside])) == count
