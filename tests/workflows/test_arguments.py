"""Public functions have real parameters, which agree with the settings and with the command line."""

import inspect

import numpy as np
import pytest

import pellucid
from pellucid.cli.main import app
from pellucid.evidence.contours.feature_set import Contours
from pellucid.settings import commands, reading, running, training
from pellucid.settings.fields import options_of, parsed

METHODS = ("predict", "explain", "explain_all", "save", "export", "onnx_input")
FUNCTIONS = [
    *(item for name in pellucid.__all__ if inspect.isfunction(item := getattr(pellucid, name))),
    *(getattr(pellucid.Model, name) for name in METHODS),
]
GROUPS = (training.Training, reading.ReadOptions, running.Running, commands.Scoring, commands.Comparing)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_every_parameter_is_named_and_documented(function):
    for name, parameter in inspect.signature(function).parameters.items():
        assert parameter.kind is not parameter.VAR_KEYWORD
        assert name == "self" or f"`{name}`" in function.__doc__ or f"    {name}: " in function.__doc__


@pytest.mark.parametrize("function", [pellucid.train, pellucid.crossval, pellucid.compare])
def test_their_defaults_are_the_settings_own(function):
    defaults = {name: parameter.default for name, parameter in inspect.signature(function).parameters.items()}
    assert {option.name for option in options_of(training.Training)} <= defaults.keys()
    assert [parsed(group, defaults) for group in GROUPS] == [group() for group in GROUPS]


@pytest.mark.parametrize("name", sorted(set(app.list_commands(None)) - {"cache", "describe", "explain"}))
def test_a_command_offers_what_its_function_takes(name):
    function = getattr(pellucid.Model if name in METHODS else pellucid, name.replace("-", "_"))
    theirs = {parameter.name for parameter in app.get_command(None, name).params}
    assert theirs ^ inspect.signature(function).parameters.keys() <= {"self", "model", "progress", "out", "path"}


def test_lists_numpy_numbers_and_cohorts_are_taken(nodule_model, nodules, tmp_path):
    assert [report.id for report in nodule_model.predict([nodules])][:2] == ["0", "1"]
    pellucid.train(nodules, seed=np.int64(1), sensitivity=np.float32(0.5)).save(tmp_path / "model")
    assert pellucid.load(tmp_path / "model").provenance.options["seed"] == 1
    cohort, part = pellucid.read_data(nodules), {"sizes": "2x32x32", "only": {"model": "hc2-tree"}}
    assert "run" in {row[-1] for row in pellucid.reproduce("contours-1", cohort, tmp_path, **part).rows}


@pytest.mark.parametrize(
    "call",
    [
        lambda data, model: pellucid.train(data, seed=1.5),
        lambda data, model: pellucid.train(data, losses=3),
        lambda data, model: pellucid.train(7),
        lambda data, model: model.predict(np.zeros((3, 4, 4))),
        lambda data, model: model.predict(pellucid.read_data(data), spacing=1),
        lambda data, model: pellucid.reproduce("concepts-1", pellucid.read_data(data), "unused"),
    ],
)
def test_a_mistaken_call_is_our_own_error(call, nodules, nodule_model):
    with pytest.raises(pellucid.PellucidError):
        call(nodules, nodule_model)


def test_features_says_when_no_case_was_measured(cli, tmp_path):
    status, printed = cli("features", tmp_path / "gone.nii", "--out", tmp_path / "a.csv")
    assert (status, "None of the 1 case(s) was measured" in printed, "Wrote" in printed) == (1, True, False)


def test_compare_warms_a_model_up_before_it_times_it(nodules, monkeypatch):
    from pellucid.papers import comparison

    events, measure = [], Contours.measure
    monkeypatch.setattr(
        comparison, "time", type("Clock", (), {"perf_counter": lambda: events.append("clock") or len(events)})
    )
    monkeypatch.setattr(Contours, "measure", lambda *given: events.append("read") or measure(*given))
    pellucid.compare(nodules, baselines="diameter", folds=2, evidence="contours", cache=False)
    case = ["read"] * 3  # as drawn, and with its border moved each way
    assert events[: 33 * 3 + 2] == [*case * 24, *case, "clock", *case * 8, "clock"]
