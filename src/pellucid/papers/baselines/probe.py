"""The black box on the general backbone: all of its layers, on the cut that our own model reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pellucid.core.cases import Case, Failure
from pellucid.evidence.patches.features import PatchFeatures
from pellucid.networks.patch_network import PatchNetwork, pretrained_network
from pellucid.papers.baselines.vectors import values_of
from pellucid.reading.subject import Subject
from pellucid.runtime.extraction import Extractor, extract_each
from pellucid.runtime.runner import Features, Runner


@dataclass(frozen=True, eq=False)
class WholeBackbone:
    patches: PatchFeatures
    network: PatchNetwork = field(default_factory=lambda: pretrained_network(whole=True))

    def describe(self, cases: Sequence[Case], runner: Runner) -> Iterator[np.ndarray | Failure]:
        extractor = Extractor(f"probe {self.patches.key}", self._extract, self.network.device_name)
        return values_of(extract_each(extractor, cases, runner))

    def _extract(self, subject: Subject) -> Features:
        return Features({"values": self.network.pooled(self.patches.cut(subject).pixels, subject.device)})
