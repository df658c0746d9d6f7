"""Patterns and concepts on the general backbone: accuracy beside the probe, true places, shortcuts and speed.

`python -m benchmarks.patterns DATA [PART ...]`, where a part is one of this module's functions.
"""

import hashlib
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image
from sklearn.metrics import cohen_kappa_score, f1_score

import pellucid
from benchmarks.common import data_folder
from benchmarks.skin import ham_sample
from pellucid.anatomy.catalogue import OTHER
from pellucid.core.cases import ONLY_IMAGE, Case, Cohort, Split
from pellucid.core.results import Evaluation
from pellucid.evidence.domain import Domain
from pellucid.evidence.source import AuditInput
from pellucid.outcomes.classes import Classes
from pellucid.outcomes.evaluation import summarise
from pellucid.papers.baselines.catalogue import Baselines
from pellucid.runtime.running import running
from pellucid.settings.running import Running
from pellucid.settings.training import Training
from pellucid.synthetic.cells import stamped
from pellucid.workflows.demo import on_the_mark
from pellucid.workflows.gallery import patterns_of

DATA = data_folder()


def sampled(cohort: Cohort, training: int, testing: int) -> Cohort:
    order = np.random.default_rng(0).permutation(len(cohort)).tolist()
    train = [row for row in order if cohort.cases[row].split is not Split.TEST][:training]
    test = [row for row in order if cohort.cases[row].split is Split.TEST][:testing]
    return cohort.take(sorted(train + test))


def scores(found: Evaluation) -> str:
    kappa = cohen_kappa_score(
        [case.label for case in found.cases], [said.prediction for said in found.explanations], weights="quadratic"
    )
    return f"AUC {found.metrics['auc'].value:.3f}, accuracy {found.metrics['accuracy'].value:.3f}, kappa {kappa:.3f}"


def transplants(model: pellucid.Model, cohort: Cohort) -> object:
    """The audit's test alone, on 200 of these cases."""
    if (source := patterns_of(model.classifier).get(ONLY_IMAGE)) is None:
        return None
    sample = [cohort.cases[row] for row in np.random.default_rng(1).permutation(len(cohort))[:200]]
    with running(Running()) as runner:
        audited = AuditInput(cohort, model.predict(sample[0]), sample, model.classifier.decide, 0, runner)
        return next(iter(source.audits()[0].run(audited))).figures


def beside_the_probe(model: pellucid.Model, cohort: Cohort) -> Iterator[Evaluation]:
    """The model on the test rows, and then the black box."""
    yield pellucid.evaluate(model, cohort)
    (source,) = patterns_of(model.classifier).values()
    outcome = model.classifier.outcome
    cohort = outcome.as_learnt(cohort, model.classifier.rule)
    test = cohort.where(Split.TEST)
    probe = Baselines(Training(), model.classifier.domain, True, outcome, patches=source.features).named("probe")
    with running(Running()) as runner:
        box = probe.fit(cohort.where(Split.TRAIN, Split.VALIDATION), runner)
        yield summarise(outcome, test, list(box.predict(test.cases, runner)))


def on_test(name: str, cohort: Cohort) -> None:
    model = pellucid.train(cohort, evidence="patterns")
    print(f"{name}: {model.provenance.case_count} cases, {len(model.classifier.head.columns)} patterns")
    print(f"{name}, transplants: {transplants(model, cohort.where(Split.TEST))}")
    for title, found in zip(("test cases", "the probe"), beside_the_probe(model, cohort), strict=True):
        print(f"{name}, {title}: {scores(found)}", flush=True)


def in_folds(name: str, cohort: Cohort, **options: object) -> None:
    for model, entry in pellucid.compare(cohort, **options).entries.items():
        print(f"{name}, {model}, in folds: {scores(entry.evaluation)}")


def unrated(cohort: Cohort) -> Cohort:
    return replace(cohort, cases=tuple(replace(case, concepts={}) for case in cohort.cases), concepts=(), scales={})


def blood_cells() -> Cohort:
    """Less the test cells whose files are copies of other cells', which training refuses."""
    cohort = pellucid.read_data(DATA / "blood-cells")
    digests = [hashlib.sha256(case.path.read_bytes()).digest() for case in cohort.cases]
    is_test = [case.split is Split.TEST for case in cohort.cases]
    learnt = {digest for digest, held in zip(digests, is_test, strict=True) if not held}
    return cohort.take([row for row, held in enumerate(is_test) if not (held and digests[row] in learnt)])


def blood() -> None:
    on_test("blood-cells", blood_cells())


def speed() -> None:
    """Run it alone, with an empty cache."""
    cohort = blood_cells()
    for title, options in (("first", {}), ("with a tree", {"head": "tree"}), ("with another seed", {"seed": 1})):
        started = time.perf_counter()
        pellucid.train(cohort, evidence="patterns", **options)
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        print(f"blood-cells, {title}: {time.perf_counter() - started:.0f} s, {memory:.2f} GB", flush=True)


def blood_concepts() -> None:
    cohort = blood_cells()
    found = pellucid.evaluate(pellucid.train(cohort, evidence="concepts"), cohort)
    marks = [{item.name: item.concept.mark for item in said.evidence} for said in found.explanations]
    macro = [
        f1_score([case.concepts[name] for case in found.cases], [own[name] for own in marks], average="macro")
        for name in cohort.concepts
    ]
    print(f"blood-cells, through concepts: {scores(found)}, mean macro F1 {np.mean(macro):.3f}")


def knees() -> None:
    on_test("knees", sampled(pellucid.read_data(DATA / "knees", columns={"label": "grade"}), 1500, 600))


def derm7pt() -> None:
    on_test("derm7pt", pellucid.read_data(DATA / "derm7pt"))


def ham() -> None:
    cohort, _ = ham_sample()
    in_folds("ham10000", cohort, baselines="probe")
    print(f"ham10000, transplants: {transplants(pellucid.train(cohort), cohort)}")


def ultrasound() -> None:
    cohort = pellucid.read_data(DATA / "breast-ultrasound")
    in_folds("breast-ultrasound", unrated(cohort), baselines="probe")
    print(f"breast-ultrasound, transplants: {transplants(pellucid.train(unrated(cohort)), cohort)}")
    print(f"breast-ultrasound, with concepts, in folds: {scores(pellucid.crossval(cohort))}")


def shuffled() -> None:
    knees = pellucid.read_data(DATA / "knees", columns={"label": "grade"})
    for name, whole in (("blood-cells", unrated(blood_cells())), ("knees", knees)):
        cohort = sampled(whole, 600, 0)
        others = cohort.take(np.random.default_rng(0).permutation(len(cohort))).cases
        cases = (replace(case, label=other.label) for case, other in zip(cohort.cases, others, strict=True))
        found = pellucid.crossval(replace(cohort, cases=tuple(cases)), resolution=224, folds=3)
        shown = max(len(said.evidence) for said in found.explanations)
        print(f"{name}, shuffled labels: AUC {found.metrics['auc']}, {shown} patterns shown", flush=True)


def shortcut() -> None:
    cells = unrated(blood_cells().where(Split.TRAIN, Split.VALIDATION))
    for seed in (0, 1, 2):
        with_marks(cells, "lymphocyte", seed)


def with_marks(data: Cohort, label: str, seed: int) -> None:
    """One class's training cases carry a mark. Among the validation cases, which are scored, all others do instead."""
    cases = (replace(case, split=Split.TEST) if case.split is Split.VALIDATION else case for case in data.cases)
    clean = sampled(replace(data, cases=tuple(cases)), 800, 300)
    with tempfile.TemporaryDirectory() as folder:

        def marked(case: Case) -> Case:
            if (case.label == label) == (case.split is Split.TEST):
                return case
            Image.fromarray(stamped(np.array(Image.open(case.path)))).save(path := Path(folder, f"{case.id}.png"))
            return case.changed(path=path)

        cohort = replace(clean, cases=tuple(map(marked, clean.cases)))
        model = pellucid.train(cohort, resolution=224, seed=seed)
        example = next(case for case in cohort.where(Split.TRAIN).cases if case.label == label)
        names = on_the_mark(model, example)
        examples = model.predict([case for case in cohort.where(Split.TRAIN).cases if case.label == label])
        tops = [max(said.contributions, key=lambda part: part.contribution).name for said in examples]
        print(f"Seed {seed}: {names} lie on the mark, and lead {np.isin(tops, names).mean():.0%} of the marked cases.")
        (sheet := Path(folder, "patterns.csv")).write_text("pattern,keep\n" + "".join(f"{n},no\n" for n in names))
        revised = pellucid.revise(model, cohort, sheet)
        unaware = pellucid.train(clean, resolution=224, seed=seed)
        for name, each in (("As trained", model), ("Revised", revised), ("Never saw marks", unaware)):
            print(f"{name}: {scores(pellucid.evaluate(each, cohort))}")


def tuning() -> None:
    """One epoch of `cnn` on a sample, since the whole cohort would take hours."""
    cohort = unrated(sampled(blood_cells(), 200, 0))
    learner = Baselines(Training(), Domain(OTHER), photographs=True, outcome=Classes(), epochs=1).named("cnn")
    with running(Running(cache=False)) as runner:
        started = time.perf_counter()
        learner.fit(cohort, runner)
    print(
        f"cnn, one epoch with its passes before and after: {(time.perf_counter() - started) / len(cohort):.3f} s a cell"
    )


if __name__ == "__main__":
    for part in (speed, blood, blood_concepts, knees, derm7pt, ham, ultrasound, shuffled, shortcut, tuning):
        if part.__name__ in (sys.argv[2:] or [part.__name__]):
            part()
