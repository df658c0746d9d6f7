"""Every speed and memory figure, each beside what it is compared with: `python -m benchmarks.speed DATA [PART ...]`."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.speed import doors, growth, loop, peers, release
from benchmarks.speed.bench import Bench

PARTS = {
    "first": release.first_run,
    "release": release.scans_and_checks,
    "loop": loop.paper_preset,
    "peers": peers.radiomics,
    "growth": growth.ten_times,
    "limits": growth.limits,
    "doors": doors.every_command,
    "skin": release.skin,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
parser.add_argument("data", type=Path, nargs="?", default=os.environ.get("PELLUCID_DATA"))
parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(PARTS)}. All by default.")
for peer in peers.SCRIPTS:
    parser.add_argument(f"--{peer}", metavar="PYTHON", help=f"A Python that has {peer}.")
asked = parser.parse_args()
if asked.data is None or not set(asked.parts) <= PARTS.keys():
    parser.error(f"Name the folder that holds the data sets, and then any of {', '.join(PARTS)}.")
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(asked.data.absolute(), Path(scratch), {peer: getattr(asked, peer) for peer in peers.SCRIPTS})
    for part in asked.parts or PARTS:
        print(f"\n{part}", flush=True)
        PARTS[part](bench)
