"""lung-nodules from files to a table, beside two radiomics packages on the same cores. Each needs its own Python:

pip install numpy setuptools wheel versioneer && pip install --no-build-isolation pyradiomics==3.0.1
pip install pictologics==0.9.0  # Python 3.12
"""

import subprocess

from benchmarks.speed.bench import Bench

_START = """
import csv, logging, multiprocessing, sys, time, warnings
started = time.perf_counter()
from pathlib import Path
logging.disable()
warnings.simplefilter("ignore")
folder = Path(sys.argv[1])
rows = list(csv.DictReader(open(folder / "labels.csv")))
"""
# Its default 107 features, with one process a core.
_PYRADIOMICS = """
import SimpleITK
from radiomics import featureextractor
SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
extractor = featureextractor.RadiomicsFeatureExtractor()
def measure(row):
    found = extractor.execute(str(folder / row["path"]), str(folder / row["mask"]))
    return [row["id"], *(float(value) for name, value in found.items() if name.startswith("original"))]
with multiprocessing.get_context("fork").Pool() as pool:
    table = pool.map(measure, rows, 8)
"""
# One of its standard configurations. Its kernels share each case among the cores.
_PICTOLOGICS = """
from pictologics import RadiomicsPipeline
pipeline = RadiomicsPipeline()
def measure(row):
    found = pipeline.run(str(folder / row["path"]), str(folder / row["mask"]), config_names=["standard_fbn_32"])
    return [row["id"], *found["standard_fbn_32"]]
for row in rows[::20]:
    measure(row)
started = time.perf_counter()
table = [measure(row) for row in rows]
"""
_END = """
with open(sys.argv[2], "w") as out:
    csv.writer(out).writerows(table)
print(time.perf_counter() - started, len(table[0]) - 1)
"""
SCRIPTS = {"pyradiomics": _PYRADIOMICS, "pictologics": _PICTOLOGICS}


def radiomics(bench: Bench) -> None:
    """Ours is the whole command, as is pyradiomics's. The imports and compiling of pictologics are not counted."""
    nodules = bench.data / "lung-nodules"
    table = bench.scratch / "nodules.csv"
    ours = {
        kinds: bench.best(4, "features", nodules, "--out", table, "--evidence", kinds).seconds
        for kinds in ("measurements", "measurements,contours")
    }
    print("; ".join(f"{kinds}: {seconds:.2f} s" for kinds, seconds in ours.items()))
    for name, python in bench.peers.items():
        if python is None:
            print(f"{name} was not run: name its Python with --{name}.")
            continue
        words = [python, "-c", _START + SCRIPTS[name] + _END, nodules, bench.scratch / "peer.csv"]
        seconds, count = map(float, subprocess.check_output(words, text=True).split()[-2:])
        ratios = " and ".join(f"{seconds / own:.1f}" for own in ours.values())
        print(f"{name}, {count:.0f} features: {seconds:.1f} s; {ratios} times", flush=True)
