"""The readers that --concepts-from knows by name. Each is a model file, rebuilt by `python -m training.readers`."""

from pathlib import Path

SHIPPED_READERS = {name: Path(__file__).with_name(f"{name}.pellucid") for name in ("dermoscopy", "lung-nodules")}
