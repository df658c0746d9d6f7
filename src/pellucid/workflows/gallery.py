"""A model's patterns as some cases show them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from pellucid.core.cases import Case, Cohort, Failure, of_image
from pellucid.core.photos import at_working_size
from pellucid.core.places import Heatmap
from pellucid.core.tables import Table
from pellucid.core.threads import in_threads
from pellucid.evidence.patches.grafts import peak_of
from pellucid.evidence.patterns.source import Pattern, Patterns
from pellucid.model.classifier import Classifier
from pellucid.model.heads import LinearHead
from pellucid.reading.subject import Subject
from pellucid.report.atlas import Entry, Example, atlas_page
from pellucid.report.marks import STRONG
from pellucid.report.pages import failure_lines
from pellucid.runtime.extraction import extract_each
from pellucid.runtime.runner import Runner
from pellucid.validation.identity import patient_key

_MOST_CASES = 1500
_EXAMPLES = 6
_BESIDE_A_CASE = 4  # one more than a page shows, since it may be the page's own case

Examples = Mapping[str, Sequence[Example]]
"""By a variable's name."""


def patterns_of(classifier: Classifier) -> dict[str, Patterns]:
    """By image."""
    return {
        image.name: source for image in classifier.images for source in image.sources if isinstance(source, Patterns)
    }


@dataclass(frozen=True, eq=False)
class Gallery:
    classifier: Classifier
    image: str
    source: Patterns
    cohort: Cohort
    rows: list[int]  # of the cohort, that were read
    shares: np.ndarray  # (row, pattern), in percent
    shown: np.ndarray  # likewise: whether a report would outline it
    failures: list[Failure]

    @classmethod
    def of(cls, classifier: Classifier, image: str, cohort: Cohort, runner: Runner, most: int) -> Gallery:
        """From a sample of a large cohort."""
        source = patterns_of(classifier)[image]
        cohort = cohort.only(image)
        sample = np.sort(np.random.default_rng(0).permutation(len(cohort))[:most]).tolist()
        cases = [classifier.with_own_rois(cohort.cases[row]) for row in sample]
        rows = []
        shares = []
        shown = []
        failures = []
        for row, found in zip(sample, extract_each(source.extractor, cases, runner, "Finding examples"), strict=True):
            if isinstance(found, Failure):
                failures.append(found)
                continue
            rows.append(row)
            shares.append(source.read(cohort.cases[row], found).values)
            shown.append(source.maps(found).max(axis=(1, 2)) >= STRONG)
        shape = (len(rows), len(source.variables))
        return cls(
            classifier, image, source, cohort, rows, np.reshape(shares, shape), np.reshape(shown, shape), failures
        )

    def examples(self, runner: Runner) -> Examples:
        """For the case pages."""
        used = self.classifier.explainer.used
        return {
            self._name(pattern): self._drawn(at, self._ranked(at)[:_BESIDE_A_CASE], runner)
            for at, pattern in enumerate(self.source.read_patterns)
            if self._name(pattern) in used
        }

    def _name(self, pattern: Pattern) -> str:
        return of_image(self.image, pattern.title)

    def entries(self, groups: Mapping[str, Sequence[str]], runner: Runner) -> list[Entry]:
        """`groups` gives, for each column, every case's group."""
        by_case = {"": [case.label or "unlabelled" for case in self.cohort.cases], **groups}
        members: dict[str, list[int]] = {}
        for column, names in by_case.items():
            for at, row in sorted(enumerate(self.rows), key=lambda pair: names[pair[1]]):
                if names[row]:
                    members.setdefault(f"{column}: {names[row]}" if column else names[row], []).append(at)
        patterns = self.source.read_patterns
        order = sorted(range(len(patterns)), key=lambda at: -self._spread(patterns[at]))
        return [self._entry(at, members, runner) for at in runner.track(order, "Drawing examples", len(order))]

    @property
    def notes(self) -> list[str]:
        notes = [
            f"The examples come from {len(self.rows)} of the {len(self.cohort)} cases.",
            *failure_lines(self.failures),
        ]
        if rejected := [pattern.title for pattern in self.source.patterns if pattern.rejected]:
            notes.append(f"Already rejected, with places that count for nothing: {', '.join(rejected)}.")
        return [of_image(self.image, note) for note in notes]

    def _entry(self, at: int, members: Mapping[str, list[int]], runner: Runner) -> Entry:
        pattern = self.source.read_patterns[at]
        is_read = self._name(pattern) in self.classifier.explainer.used
        ranked = self._ranked(at)
        rest = ranked[_EXAMPLES:] if is_read else []
        start = max(len(rest) - _EXAMPLES, 0) // 2
        rows = tuple(
            (name, len(own), f"{self.shown[own, at].mean():.0%}", f"{self.shares[own, at].mean():.1f}%")
            for name, own in members.items()
        )
        return Entry(
            of_image(self.image, pattern.numbered),
            pattern.name,
            pattern.record,
            is_read,
            self._bearing(pattern) if is_read else "",
            Table(f"How common {pattern.title} is", ("Group", "Cases", "Show it", "Mean share"), rows),
            self._drawn(at, ranked[:_EXAMPLES], runner),
            self._drawn(at, rest[start : start + _EXAMPLES], runner),
        )

    def _weights(self, pattern: Pattern) -> np.ndarray | None:
        """By class, under a linear head that reads it."""
        head = self.classifier.head
        own = head.columns == self.classifier.explainer.columns[self._name(pattern)].start
        return head.weights[own][0] if isinstance(head, LinearHead) and own.any() else None

    def _spread(self, pattern: Pattern) -> float:
        weights = self._weights(pattern)
        return float(self._name(pattern) in self.classifier.explainer.used if weights is None else np.ptp(weights))

    def _bearing(self, pattern: Pattern) -> str:
        if (weights := self._weights(pattern)) is None:
            return "The tree asks about it."
        rule = self.classifier.rule
        favoured = [name for name, weight in zip(rule.sides, weights, strict=True) if np.isclose(weight, weights.max())]
        each = zip(rule.sides[len(rule.sides) == 2 :], rule.spoken_weights(weights), strict=True)
        return (
            f"More of it points to {' or '.join(favoured)}. Weight for a standard deviation more: "
            f"{'; '.join(f'{weight:+.2f} for {name}' for name, weight in each)}."
        )

    def _ranked(self, at: int) -> list[int]:
        """The cases that show a pattern, one for each patient, with the most of it first."""
        firsts: dict[object, int] = {}
        for place in np.argsort(-self.shares[:, at], kind="stable").tolist():
            case = self.cohort.cases[self.rows[place]]
            if self.shown[place, at]:
                firsts.setdefault(patient_key(case.patient) if case.patient else place, place)
        return list(firsts.values())

    def _drawn(self, at: int, places: Sequence[int], runner: Runner) -> list[Example]:
        cases = [self.classifier.with_own_rois(self.cohort.cases[self.rows[place]]) for place in places]
        return in_threads(partial(_example, self.source, at, runner), cases, runner.jobs)


def _example(source: Patterns, at: int, runner: Runner, case: Case) -> Example:
    subject = Subject(case, device=runner.device)
    features = source.extractor.fetch(subject, runner)
    place = Heatmap(source.maps(features)[at], tuple(features.facts["box"]))
    share = float(source.read(case, features).values[at])
    pixels = at_working_size(subject.photo.pixels)
    return Example.of(case.id, case.label_in_words or "", share, pixels, place, peak_of(place.values))


def galleries_of(classifier: Classifier, cohort: Cohort, runner: Runner, most: int = _MOST_CASES) -> list[Gallery]:
    """One for each image that has patterns."""
    return [Gallery.of(classifier, image, cohort, runner, most) for image in patterns_of(classifier)]


def atlas_of(galleries: Sequence[Gallery], cohort: Cohort, groups: Mapping[str, Sequence[str]], runner: Runner) -> str:
    """`groups` gives, for each column, the group of every case of the `cohort`."""
    entries = []
    for gallery in galleries:
        rows = cohort.rows_with(gallery.image)
        entries += gallery.entries({column: [names[row] for row in rows] for column, names in groups.items()}, runner)
    classifier = galleries[0].classifier
    notes = [*(note for gallery in galleries for note in gallery.notes), *cohort.notes, *classifier.notes]
    return atlas_page(entries, notes, classifier.card)


def examples_in(classifier: Classifier, cohort: Cohort, runner: Runner, most: int = _MOST_CASES) -> Examples:
    galleries = galleries_of(classifier, cohort, runner, most)
    return {name: found for gallery in galleries for name, found in gallery.examples(runner).items()}
