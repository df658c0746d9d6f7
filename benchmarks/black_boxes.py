"""The default model beside tuned networks, on Derm7pt's test cases and on PH2: `python -m benchmarks.black_boxes DATA`.

This is `compare --on-test --external` without its five folds, each of which would tune the network again.
"""

import time

import pellucid
from benchmarks.common import data_folder
from pellucid.core.cases import Split
from pellucid.papers.baselines.catalogue import Baselines
from pellucid.papers.comparison import Costs, entry_for
from pellucid.runtime.runner import all_usable
from pellucid.runtime.running import running
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.workflows.held_out import beyond_training
from pellucid.workflows.training import plan_training

if __name__ == "__main__":
    derm7pt, ph2 = (pellucid.read_data(data_folder() / name) for name in ("derm7pt", "ph2"))
    with running(Running(progress=True)) as runner:
        task = plan_training(derm7pt, Training(), runner)
        scored = {"Derm7pt's test cases": derm7pt.where(Split.TEST), "PH2": ph2}
        scored = {name: beyond_training(task, cohort, runner, allow_seen=False) for name, cohort in scored.items()}
        baselines = Baselines(task.learner.settings, photographs=True)
        ours = {}
        for name in ("pellucid", "probe", "cnn", "cav"):
            learner = task.learner if name == "pellucid" else baselines.named(name)
            started = time.perf_counter()
            fitted = learner.fit(task.cohort, runner)
            costs = Costs.of(learner.black_box, time.perf_counter() - started, fitted, ph2.cases, runner)
            print(f"{name}: trained in {costs.train_seconds:.0f} s, {costs.size_bytes / 1e6:.0f} MB")
            for title, cohort in scored.items():
                said = list(all_usable(fitted.predict(cohort.cases, runner)))
                entry = entry_for(cohort, said, ours.get(title), (), (), costs)
                ours.setdefault(title, entry)
                shown = ("auc", "auc_difference", "balanced_accuracy", "balanced_accuracy_difference")
                print(f"  {title}:", "; ".join(f"{figure} {entry.figures[figure]}" for figure in shown), flush=True)
