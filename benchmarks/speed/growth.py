"""How time and memory grow: with the cohort, with a scan's size, and with a header that lies."""

import shutil
import struct

import numpy as np

import pellucid
from benchmarks.speed.bench import Bench
from pellucid.synthetic.chests import save_scan


def ten_times(bench: Bench) -> None:
    nodules = pellucid.read_data(bench.data / "lung-nodules").cases
    slices = pellucid.read_data(bench.data / "covid-slices").cases[:2480]
    photographs = pellucid.read_data(bench.data / "ham10000").cases[:10_000]
    model = bench.scratch / "grown.pellucid"
    table = bench.scratch / "grown.csv"

    def report(title: str, usual: tuple, large: tuple, *arguments: object) -> None:
        """The sheet stands where the arguments have None."""
        sheets = (bench.sheet("cohort", cases) for cases in (usual, large))
        one, ten = (bench.best(1, *(sheet if word is None else word for word in arguments)) for sheet in sheets)
        growth = f"{ten.seconds / one.seconds:.1f} times the time, {ten.megabytes / one.megabytes:.2f} times the memory"
        print(f"{title}, {len(usual)} to {len(large)}: {one} to {ten}; {growth}", flush=True)

    bench.command("train", bench.data / "lung-nodules", "--out", model)
    report("features, nodules repeated", nodules, nodules * 10, "features", None, "--out", table)
    report("predict, nodules repeated", nodules, nodules * 10, "predict", model, None, "--out", bench.scratch / "p.csv")
    report("train, covid-slices", slices[::10], slices, "train", None, "--out", model)
    report("check, ham10000", photographs[::10], photographs, "check", None)
    shipped = ("--concepts-from", "dermoscopy")
    report("train, ham10000", photographs[::50], photographs[::5], "train", None, "--out", model, *shipped)


def limits(bench: Bench) -> None:
    chest = bench.chest()
    table = bench.scratch / "large.csv"
    voxels = chest.voxels[np.linspace(0, len(chest.voxels) - 1, 300).astype(int)]
    save_scan(voxels, (1.0, *chest.spacing[1:]), first := bench.scratch / "large.nii")
    scans = [shutil.copy(first, bench.scratch / f"large-{number}.nii") for number in range(4)]
    for count in (1, 4):
        print(f"features, {count} scan(s) of 300x512x512: {bench.best(1, 'features', *scans[:count], '--out', table)}")
    print(f"--help: {min(bench.command('--help') for _ in range(5))}")

    with first.open("r+b") as file:
        file.seek(42)
        file.write(struct.pack("<3h", 30_000, 30_000, 30_000))
    cost = bench.command("features", first, "--out", table, "--no-cache", status=1)
    assert "past the limit" in table.read_text()
    print(f"A header of 30000x30000x30000 is refused in {cost}")
