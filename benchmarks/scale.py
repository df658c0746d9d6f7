"""Memory on large scans, time and memory on many, the cache, and quick answers. Whole commands, on two cores."""

import resource
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import command, data_folder, real_chest
from pellucid.core.cases import Case
from pellucid.reading.images import read_volume
from pellucid.synthetic import chests


def large_scans(folder: Path) -> None:
    chest = read_volume(Case("chest", real_chest(data_folder())))
    voxels = chest.voxels[np.linspace(0, len(chest.voxels) - 1, 300).astype(int)]
    chests.save_scan(voxels, (1.0, *chest.spacing[1:]), folder / "large-0.nii.gz")
    scans = [folder / "large-0.nii.gz"]
    scans += [shutil.copy(scans[0], folder / f"large-{number}.nii.gz") for number in range(1, 6)]
    for preset in ("paper", "default"):
        for count in (1, 2, 6):
            options = ("--preset", preset, "--no-cache", "--jobs", 2)
            seconds, memory = command("features", *scans[:count], "--out", folder / "a.csv", *options)
            print(f"{count} scan(s) of 300x512x512, {preset} preset: {seconds:.1f} s, {memory:.0f} MB")


def many_scans(folder: Path) -> None:
    for number in range(1000):
        if number % 100 == 0:
            phantom = chests.make_chest(number, "ground glass").voxels
        phantom[0, 0, number % 100] += 1  # no two files alike, or the cache would know them
        chests.save_scan(phantom, chests.SPACING, folder / f"many/{number}.nii")
    for count, name in ((100, "first"), (1000, "first"), (1000, "cached")):
        scans = [folder / f"many/{number}.nii" for number in range(count)]
        cache = folder / f"cache-{count}"
        seconds, memory = command("features", *scans, "--out", folder / "a.csv", "--jobs", 2, PELLUCID_CACHE=cache)
        print(f"{count} synthetic chests, {name} run: {seconds:.1f} s, {memory:.0f} MB")


def quick_answers(folder: Path) -> None:
    print(f"--help: {min(command('--help')[0] for _ in range(5)):.2f} s")
    content = bytearray((folder / "many/0.nii").read_bytes())
    struct.pack_into("<3h", content, 42, 30_000, 30_000, 30_000)
    (folder / "absurd.nii").write_bytes(content)
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))  # children inherit it
    seconds, memory = command("features", folder / "absurd.nii", "--out", folder / "a.csv", "--no-cache", status=1)
    assert "past the limit" in (folder / "a.csv").read_text()
    print(f"A header of 30000x30000x30000 under a 1 GB cap: refused in {seconds:.2f} s, {memory:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in (large_scans, many_scans, quick_answers):
            part(Path(scratch))
