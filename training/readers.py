"""Rebuilds the readers that --concepts-from knows by name: `python -m training.readers DATA [NAME ...]`."""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset

import pellucid
from pellucid.anatomy.catalogue import shipped_readers
from pellucid.core.cases import Split
from pellucid.core.coding import encoded
from pellucid.evidence.concepts.variables import with_reliability
from pellucid.reading.dicom.frames import patient_key
from pellucid.runtime.extraction import extract_all
from pellucid.runtime.running import running
from pellucid.settings.running import Running
from pellucid.validation.roster import Roster


def lung_nodules(data: Path) -> pellucid.Model:
    """It also knows its patients by their DICOM headers, so that it is left out of whole scans of LIDC-IDRI too."""
    cohort = pellucid.read_data(data / "lung-nodules/ratings.csv")
    model = pellucid.train(cohort, evidence="concepts")
    headers = [Dataset.from_json({"00100020": {"vr": "LO", "Value": [case.patient]}}) for case in cohort.cases]
    rosters = (*model.provenance.rosters, Roster.of([], map(patient_key, headers)))
    return replace(model, provenance=replace(model.provenance, rosters=rosters))


def dermoscopy(data: Path) -> pellucid.Model:
    """Fitted to the network's training images. Those would flatter its record, which is from the validation rows."""
    isic, large = (pellucid.read_data(data / name) for name in ("isic2017", "isic-large"))
    held_out = isic.where(Split.VALIDATION)
    names = {case.id for case in held_out.cases}
    cases = {case.id: case for case in (*isic.cases, *large.cases) if case.id not in names}
    # The network has learnt the outlines already, and users' lesions will be the ones that it finds.
    plain = tuple(case.changed(outlines={}, mask=None, split=None) for case in cases.values())
    model = pellucid.train(replace(isic, cases=plain), evidence="concepts", backbone="dermoscopy")
    (source,) = model.classifier.sources
    with running(Running()) as runner:
        unmasked = [case.changed(mask=None) for case in held_out.cases]
        read = np.array([source.reader.shares(seen) for seen in extract_all(source.extractor, unmasked, runner)])
    concepts = with_reliability(source.concepts, encoded(source.concepts, held_out), read)
    return replace(model, classifier=model.classifier.with_source(source, replace(source, concepts=concepts)))


if __name__ == "__main__":
    makers = {"lung-nodules": lung_nodules, "dermoscopy": dermoscopy}
    for name in sys.argv[2:] or makers:
        makers[name](Path(sys.argv[1])).save(shipped_readers()[name], overwrite=True)
