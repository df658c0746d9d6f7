"""Default features on lung-nodules, files to table, against pyradiomics on the same two cores.

Usage: python -m benchmarks.radiomics_peer DATA PYTHON, where that Python has pyradiomics:
    pip install numpy setuptools wheel versioneer && pip install --no-build-isolation pyradiomics==3.0.1
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import best_seconds, command, data_folder

# Its default 107 features, with one process a core.
PEER = """
import csv, logging, multiprocessing, sys
from pathlib import Path
import SimpleITK
from radiomics import featureextractor
logging.disable()
SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
folder, extractor = Path(sys.argv[1]), featureextractor.RadiomicsFeatureExtractor()
def measure(row):
    found = extractor.execute(str(folder / row["path"]), str(folder / row["mask"]))
    return [row["id"], *(float(value) for name, value in found.items() if name.startswith("original"))]
with multiprocessing.get_context("fork").Pool(2) as pool, open(sys.argv[2], "w") as out:
    csv.writer(out).writerows(pool.map(measure, list(csv.DictReader(open(folder / "labels.csv"))), 8))
"""

if __name__ == "__main__":
    nodules = data_folder() / "lung-nodules"
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "features.csv")
        ours = min(
            command("features", nodules, "--out", table, "--jobs", 2, PELLUCID_CACHE=Path(scratch, str(run)))[0]
            for run in range(5)
        )
        peer = best_seconds(lambda: subprocess.run([sys.argv[2], "-c", PEER, nodules, table], check=True), 2)
    print(f"Ours {ours:.2f} s, pyradiomics {peer:.1f} s, {peer / ours:.1f} times")
