"""A stage's progress after each epoch, so that a run that was stopped goes on from there."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import nn

from pellucid.core.errors import PellucidError
from pellucid.networks.tensors import load_weights, weights_of
from pellucid.writing.atomic import replacing
from pellucid.writing.container import Stored, packed, read_stored
from pellucid.writing.ownership import working_files

Record = dict[str, Any]
_FINISHED = "finished"


@dataclass
class StageState:
    history: list[Record] = field(default_factory=list)
    best_weights: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Checkpoints:
    """`name` stands for the data and settings of a run. With no folder, nothing is kept."""

    folder: Path | None
    name: str

    def save(self, stage: str, state: StageState, module: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        if self.folder is None:
            return
        arrays = weights_of(module, "now.") | {f"best.{name}": array for name, array in state.best_weights.items()}
        for number, moments in optimiser.state_dict()["state"].items():
            arrays |= {f"optimiser.{number}.{name}": moment.cpu().numpy() for name, moment in moments.items()}
        self._write(stage, {"history": state.history}, arrays)

    def restore(self, stage: str, module: nn.Module, optimiser: torch.optim.Optimizer) -> StageState:
        if (saved := self._read(stage)) is None:
            return StageState()
        load_weights(module, saved.arrays, "now.")
        state = StageState(saved.settings["history"])
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in saved.arrays.items():
            kind, _, name = key.partition(".")
            if kind == "best":
                state.best_weights[name] = array
            elif kind == "optimiser":
                number, _, name = name.partition(".")
                parameter = optimiser.param_groups[0]["params"][int(number)]
                moment = torch.tensor(array)
                # The fused optimiser takes it on trust that a moment lies in memory as its parameter does.
                laid_out = torch.empty_like(parameter).copy_(moment) if moment.ndim else moment
                moments.setdefault(int(number), {})[name] = laid_out
        optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
        return state

    def discard(self) -> None:
        for path in working_files(self.folder) if self.folder else ():
            if path.name.startswith(f"pellucid-{self.name}-"):
                path.unlink(missing_ok=True)

    def finish(self, module: nn.Module, seconds: float) -> None:
        """Keep only the trained weights and the time that they took, for other runs that need the same network."""
        self.discard()
        self._write(_FINISHED, {"seconds": seconds}, weights_of(module))

    def take_over(self, module: nn.Module) -> float:
        """Load a finished run's weights, and give the seconds that it took: 0 where there is none."""
        if (saved := self._read(_FINISHED)) is None:
            return 0.0
        load_weights(module, saved.arrays)
        return float(saved.settings["seconds"])

    def _write(self, stage: str, settings: Record, arrays: dict[str, Any]) -> None:
        if self.folder is not None:
            # A full disk must not end the run that it was meant to protect.
            with suppress(OSError), replacing(self._path(self.folder, stage)) as partial:
                partial.write_bytes(packed(Stored("checkpoint", settings, arrays)))

    def _read(self, stage: str) -> Stored | None:
        try:
            return None if self.folder is None else read_stored(self._path(self.folder, stage))
        except PellucidError:
            return None

    def _path(self, folder: Path, stage: str) -> Path:
        return folder / f"pellucid-{self.name}-{stage}.checkpoint"
