import pytest
import torch

from pellucid.networks.backbone import Backbone, full_name
from pellucid.networks.devices import seeded
from pellucid.papers.baselines.networks import Encoder
from pellucid.papers.baselines.tuning import plateau_rate


@pytest.mark.parametrize("backbone", ["resnet18.a1_in1k", "inception_v3.tv_in1k"])
@torch.no_grad()
def test_an_inflated_network_starts_as_the_flat_one_and_reads_across_slices(backbone):
    flat, deep = Encoder(backbone, inflated=False), Encoder(backbone, inflated=True)
    with seeded(0):
        one, other = torch.randint(256, (2, 1, 1, 80, 80, 1))
    scale = flat(one).abs().max()
    torch.testing.assert_close(deep(one.expand(1, 4, 80, 80, 1)) / scale, flat(one) / scale, atol=1e-3, rtol=0)
    mixed = deep(torch.cat([one, one, other, other], dim=1))
    assert not torch.allclose(mixed / scale, deep(torch.cat([one, other, other, one], dim=1)) / scale, atol=1e-5)


def test_the_rate_halves_after_three_idle_epochs_down_to_its_floor():
    assert plateau_rate([0.5, 0.5, 0.4]) == plateau_rate([0.5, 0.5, 0.5, 0.6]) == 1e-4
    assert plateau_rate([0.5] * 4) == 5e-5
    assert plateau_rate([0.5] * 100) == 1e-7


@pytest.mark.parametrize(
    "name", ["ResNet-101", "DenseNet-201", "SEResNeXt", "vit_tiny_patch16_224", "swin_tiny_patch4_window7_224"]
)
@torch.no_grad()
def test_backbones_by_name_give_maps_at_stride_16(name):
    backbone = Backbone(full_name(name), [16], pretrained=False)
    assert backbone(torch.zeros(1, 3, 224, 224))[0].shape == (1, 14, 14, *backbone.channels)
