import numpy as np
import pytest

import pellucid
from pellucid.core.errors import UsageError
from tests.processes import run_python


def test_each_kind_of_evidence_gives_its_own_columns_of_the_whole_table(nodules):
    whole = pellucid.features(nodules)
    contours, measurements = (pellucid.features(nodules, evidence=kind) for kind in ("contours", "measurements"))
    assert "lesion.long_axis" in measurements.columns
    assert contours.columns + measurements.columns == whole.columns
    assert np.array_equal(np.hstack([contours.values, measurements.values]), whole.values)


@pytest.mark.parametrize("options", [{"evidence": "concepts"}, {"evidence": "measurements", "preset": "paper"}])
def test_a_kind_that_a_table_cannot_hold_is_refused(nodules, options):
    with pytest.raises(UsageError, match=f"--evidence is '{options['evidence']}'"):
        pellucid.features(nodules, **options)


def test_measurements_of_scans_with_no_region_are_refused(nodules):
    table = pellucid.features(pellucid.read_data(nodules).cases[0].path, evidence="measurements")
    assert "mask" in table.failures[0].reason


def test_a_decision_loads_only_the_libraries_that_it_needs(nodules, nodule_model, chests, chest_model, tmp_path):
    code = """
import sys, pellucid
(report,) = pellucid.load(sys.argv[1]).predict(sys.argv[2], mask=sys.argv[3] or None, cache=False)
print(report.prediction, *{"numba", "scipy.stats", "sklearn", "jinja2", "torch"} & set(sys.modules))
"""
    for sheet, model, needed in ((nodules, nodule_model, ["numba"]), (chests, chest_model, [])):
        case = pellucid.read_data(sheet).cases[0]
        model.save(tmp_path / "model")
        assert run_python(code, tmp_path / "model", case.path, case.mask or "").split() == [case.label, *needed]
