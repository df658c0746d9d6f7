"""A sheet of nodules with diagnoses alone gets the shipped reader, where that is right. The nodules are synthetic."""

import pytest

import pellucid
from pellucid.anatomy.lung_nodule.anatomy import LungNodule
from pellucid.core.errors import InputError
from pellucid.synthetic.nodules import write_nodules
from tests.recipes import with_columns, write_sheet


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return write_nodules(tmp_path_factory.mktemp("plain"), 32)


def test_its_concepts_are_read_and_can_be_corrected(plain, tmp_path):
    model = pellucid.train(plain)
    assert "spiculation" in [item.name for item in model.predict(plain)[0].evidence]
    assert pellucid.train(plain, evidence="measurements").evidence == ("measurements",)
    marks = write_sheet(tmp_path / "c.csv", [["id", "concept:spiculation"], ["synthetic-nodule-001", 5]])
    assert pellucid.train(plain, corrections=marks).provenance.options["corrections"]


def test_no_score_is_given_on_cases_that_it_learnt_from(plain, tmp_path, monkeypatch):
    rated = with_columns(plain, "rated.csv", concept_spikes=lambda number, _: number % 2)
    pellucid.train(rated, tmp_path / "reader.pellucid", evidence="concepts")
    monkeypatch.setitem(LungNodule.readers, "lung-nodules", tmp_path / "reader.pellucid")
    assert not any(item.concept for item in pellucid.crossval(plain, folds=3).explanations[0].evidence)
    model = pellucid.train(write_nodules(tmp_path / "others", 32, seed=1))
    assert "concepts" in model.evidence
    with pytest.raises(InputError, match="was trained on"):
        pellucid.evaluate(model, with_columns(plain, "all.csv", split=lambda *_: "test"))


def test_it_is_left_out_for_the_patients_of_lidc_and_for_lesions_unlike_its_own(plain, nodule_model):
    lidc = with_columns(plain, "lidc.csv", patient=lambda number, _: f"LIDC-IDRI-{number + 1:04}")
    assert pellucid.train(lidc).evidence == ("measurements",)
    assert nodule_model.evidence == ("measurements",)
