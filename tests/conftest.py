import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import pellucid
from pellucid.cli.main import run
from pellucid.synthetic.cells import write_cells
from pellucid.synthetic.chests import write_chests
from pellucid.synthetic.lesions import write_lesions
from tests.recipes import SMALL_NETWORK, with_columns, write_nodules, write_pairs

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """One for the whole run, so that its workers do not each read the same images."""
    base = tmp_path_factory.getbasetemp()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PELLUCID_CACHE", str((base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"))
        patch.delenv("PELLUCID_CACHE_GB", raising=False)
        yield


@pytest.fixture(scope="session")
def chests(tmp_path_factory):
    return write_chests(tmp_path_factory.mktemp("chests"), 32)


@pytest.fixture(scope="session")
def chest_model(chests):
    return pellucid.train(chests)


@pytest.fixture(scope="session")
def cells(tmp_path_factory):
    return write_cells(tmp_path_factory.mktemp("cells"), 80)


@pytest.fixture(scope="session")
def marked_model(cells):
    return pellucid.train(cells)


@pytest.fixture(scope="session")
def lesions(tmp_path_factory):
    return write_lesions(tmp_path_factory.mktemp("lesions"), 160)


@pytest.fixture(scope="session")
def lesion_model(lesions):
    return pellucid.train(lesions, **SMALL_NETWORK)


@pytest.fixture(scope="session")
def skin_model(lesions):
    """On the shipped network alone."""
    return pellucid.train(lesions, backbone="dermoscopy")


@pytest.fixture
def cli(capsys):
    """Runs a command in this process, and gives its status and all that it printed."""

    def command(*arguments):
        capsys.readouterr()
        status = run([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        return status, printed.out + printed.err

    return command


@pytest.fixture
def real_data():
    def find(name):
        path = Path(os.environ.get("PELLUCID_DATA", "no-data")) / name
        if not path.exists():
            pytest.skip(f"needs the real data set '{name}' under PELLUCID_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def nodules(tmp_path_factory):
    return write_nodules(tmp_path_factory.mktemp("nodules"))


@pytest.fixture(scope="session")
def nodule_model(nodules):
    return pellucid.train(nodules)


@pytest.fixture(scope="session")
def rated_nodules(tmp_path_factory):
    """With a grade, named levels and a yes/no concept that follow the nodule's width, and a synthetic age."""
    return with_columns(
        write_nodules(tmp_path_factory.mktemp("rated"), 48, seed=7),
        "rated.csv",
        age=lambda number, row: 55 + number * 7 % 23 + 8 * (number % 2),
        concept_bulk=lambda number, row: min(5, round(float(row["diameter"]) / 5 - 1)),
        concept_outline=lambda number, row: ("narrow", "middling", "wide")[
            np.digitize(float(row["diameter"]), (11, 22))
        ],
        concept_tiny=lambda number, row: int(float(row["diameter"]) < 11),
    )


@pytest.fixture(scope="session")
def rated_model(rated_nodules):
    return pellucid.train(rated_nodules, evidence="concepts", covariates="age")


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs"))


@pytest.fixture(scope="session")
def pair_model(pairs):
    return pellucid.train(pairs, positive="growing")
