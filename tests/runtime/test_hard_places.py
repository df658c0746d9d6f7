"""Machines that are short of memory, that cannot be written to, or whose consoles lack letters."""

import pytest
import torch

import pellucid
from pellucid.evidence.concepts.network.settings import PRESETS
from pellucid.evidence.contours.feature_set import Contours
from pellucid.networks import backbone, devices, hub
from pellucid.networks.revisions import REVISIONS
from pellucid.reading import nifti
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor
from pellucid.runtime.runner import Features, Runner
from pellucid.runtime.running import open_cache
from tests.processes import run_python
from tests.recipes import with_columns


@pytest.mark.parametrize(("owner", "name"), [(Contours, "measure"), (nifti, "check_shape")])
def test_running_out_of_memory_is_one_message_and_status_2(cli, nodules, tmp_path, monkeypatch, owner, name):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr(owner, name, exhausted)
    status, printed = cli("features", nodules, "--out", tmp_path / "a.csv", "--no-cache")
    assert (status, printed.count("\n"), "not enough memory" in printed) == (2, 1, True)
    with pytest.raises(pellucid.PellucidError, match="memory"):
        pellucid.features(nodules, cache=False)


def test_nowhere_to_keep_compiled_code_or_features_costs_only_time(nodules, tmp_path):
    (tmp_path / "file").touch()
    code = """
import sys, numba.core.caching as caching
def unwritable(locator): raise OSError("read-only")
caching._CacheLocator.ensure_cache_path = unwritable
import pellucid
print(pellucid.features(sys.argv[1], preset="paper").values.sum())
"""
    image = nodules.with_name("1.nii.gz")
    printed = run_python(code, image, PELLUCID_CACHE=str(tmp_path / "file/cache"))
    assert float(printed) == pytest.approx(pellucid.features(image, preset="paper").values.sum())


def test_kernels_are_kept_in_the_cache_where_the_install_and_the_home_cannot_be_written(nodules, tmp_path):
    code = """
import os, sys, numba.core.caching as caching
ensure = caching._CacheLocator.ensure_cache_path
def only_the_cache(locator):
    if not locator.get_cache_path().startswith(os.environ["PELLUCID_CACHE"]): raise OSError("read-only")
    ensure(locator)
caching._CacheLocator.ensure_cache_path = only_the_cache
import pellucid
pellucid.features(sys.argv[1], preset="paper")
"""
    run_python(code, nodules.with_name("1.nii.gz"), PELLUCID_CACHE=str(tmp_path))
    assert list(tmp_path.glob("kernels/*/*.nbc"))


def test_a_console_that_lacks_a_labels_letters(nodules, tmp_path):
    sheet = with_columns(nodules, "polish.csv", label=lambda number, row: ("łagodny", "złośliwy")[number % 2])
    arguments = ("train", sheet, "--out", tmp_path / "model", "--positive", "złośliwy")
    printed = run_python("from pellucid.cli.main import main; main()", *arguments, PYTHONIOENCODING="cp1252")
    assert "agodny" in printed
    assert pellucid.load(tmp_path / "model").classes == ("łagodny", "złośliwy")


def test_a_networks_features_are_cached_by_device(nodules):
    case, calls = pellucid.read_data(nodules).cases[0], []
    extractor = Extractor("by device", lambda subject: calls.append(subject.device) or Features({}), str)
    for device in ("cpu", "cuda", "cpu"):
        extractor.fetch(Subject(case, device=device), Runner(cache=open_cache()))
    assert calls == ["cpu", "cuda"]


def test_choosing_a_gpu_turns_tf32_off_and_seeding_restores_its_random_state(monkeypatch):
    """Against a stand-in for CUDA."""
    restored = []
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    monkeypatch.setattr(torch, "empty", lambda *_, device: type("Held", (), {"device": torch.device(device)}))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_rng_state", lambda device: f"state {device}")
    monkeypatch.setattr(torch.cuda, "set_rng_state", lambda state, device: restored.append(state))
    assert (devices.resolve_device("auto").type, torch.backends.cudnn.allow_tf32) == ("cuda", False)
    with devices.seeded(0):
        pass
    assert restored == ["state 0", "state 1"]


def test_the_presets_weights_are_asked_for_by_revision(monkeypatch):
    asked = []
    monkeypatch.setattr(backbone.timm, "create_model", lambda name, **options: asked.append(options))
    for name in {name for preset in PRESETS.values() for name in preset.design.backbones}:
        backbone.create_network(name, pretrained=True)
        assert asked[-1]["pretrained_cfg_overlay"]["hf_hub_id"] == f"timm/{name}@{REVISIONS[f'timm/{name}']}"
    assert len(REVISIONS[hub.SENTENCE_ENCODER]) == 40
