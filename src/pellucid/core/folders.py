"""Where Pellucid keeps what it can compute again."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder() -> Path:
    return Path(os.environ.get("PELLUCID_CACHE") or user_cache_path("pellucid")).absolute()
