import numpy as np
import pytest

torch = pytest.importorskip("torch")
timm = pytest.importorskip("timm")

from pellucid.networks.backbone import Normalise, create_network  # noqa: E402
from pellucid.networks.patch_network import NAME, PatchNetwork  # noqa: E402
from pellucid.networks.tensors import as_input  # noqa: E402


@pytest.mark.parametrize("shape", [(224, 224), (154, 336)])
def test_the_general_backbone_gives_what_timm_gives(shape, monkeypatch):
    monkeypatch.setattr("pellucid.networks.patch_network.fastest_precision", lambda _: torch.float32)
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    theirs = create_network(NAME, True, img_size=224, dynamic_img_size=True).eval().half().float()
    with torch.inference_mode():
        image = Normalise(theirs)(as_input(pixels[None], torch.device("cpu")))
        last, layers = theirs.forward_intermediates(image, [5, 8], norm=True, output_fmt="NLC")
    ours = PatchNetwork(depth=12)
    np.testing.assert_allclose(ours.patches(pixels, "cpu"), torch.cat(layers, dim=2)[0], atol=2e-3)
    np.testing.assert_allclose(ours.pooled(pixels, "cpu"), torch.cat([last[0, 0], last[0, 1:].mean(dim=0)]), atol=2e-3)
