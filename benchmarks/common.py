"""What the benchmarks share."""

import os
import sys
from pathlib import Path

# Designs were tried on seeds 0 to 2.
FRESH_SEEDS = (11, 12, 13)


def data_folder() -> Path:
    named = sys.argv[1] if len(sys.argv) > 1 else os.environ.get("PELLUCID_DATA")
    if not named:
        sys.exit("Name the folder that holds the data sets, as the first argument or in PELLUCID_DATA.")
    return Path(named)
