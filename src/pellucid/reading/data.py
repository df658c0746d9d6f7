"""DATA and INPUT: from a path that the user names to a cohort."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pellucid.core.cases import Case, Cohort, ImageFile, Point
from pellucid.core.classes import folded
from pellucid.core.codes import Codes
from pellucid.core.errors import InputError, UsageError
from pellucid.core.tables import Frame
from pellucid.reading.cells import sheet_path
from pellucid.reading.columns import require_no_columns
from pellucid.reading.datasets.derm7pt import read_derm7pt
from pellucid.reading.datasets.isic import read_isic
from pellucid.reading.datasets.mosmed import read_mosmed
from pellucid.reading.datasets.ph2 import read_ph2
from pellucid.reading.datasets.union import read_union
from pellucid.reading.folders import read_folder
from pellucid.reading.images import require_file
from pellucid.reading.labels import check_labels
from pellucid.reading.merging import merge_cohorts
from pellucid.reading.naming import default_ids, usual_spellings
from pellucid.reading.paths import SHEET_ENDINGS, bare_name, ends_with, entries, natural_key
from pellucid.reading.refusals import decoding
from pellucid.reading.scan_folders import is_one_scan
from pellucid.reading.sheets import lists_cases, read_sheet
from pellucid.settings.reading import ReadOptions

_PUBLIC_SETS = (read_union, read_derm7pt, read_ph2, read_mosmed, read_isic)
_LONE_ROI = "--roi goes with one image and its --mask. For several, use a sheet with 'mask' and 'roi' columns."


def read_data(data: Path | Frame, options: ReadOptions, labelled: bool = True) -> Cohort:
    """`labelled` is for work that learns from the classes or scores against them."""
    if options.roi is not None:
        raise UsageError(_LONE_ROI)
    path = sheet_path(data)
    if isinstance(data, Path):
        require_file(path)
    cohort = _listed(data, options, labelled)
    if cohort is None:
        if not path.is_dir():
            raise InputError(f"{path}: it is not a label sheet. Give a CSV or xlsx sheet, or a folder of cases.")
        require_no_columns(path, options.columns)
        cohort = read_folder(path, _named_classes(options), labelled)
    if not cohort.cases:
        raise InputError(f"{path}: no cases were found in it. {' '.join(cohort.notes) or 'Unpack it again.'}")
    cohort = finished(cohort, options)
    if labelled and not _named_classes(options):
        check_labels(path, cohort, options.class_map)
    return cohort


def read_inputs(inputs: Sequence[Path | Frame], options: ReadOptions) -> Cohort:
    """Images, scans and DATA in any mixture. A missing image is left for its reader to refuse."""
    paths = [item for item in inputs if isinstance(item, Path)]
    listed = {path: _listed(path, options, labelled=False) for path in paths}
    has_mask = options.mask is not None
    lone = [path for path in paths if listed[path] is None and (not path.is_dir() or is_one_scan(path, has_mask))]
    names = [bare_name(lone[0])] if len(lone) == 1 else default_ids([str(path) for path in lone])
    for path, name in zip(lone, names, strict=True):
        listed[path] = Cohort((Case.of_file(name, path.absolute()),))
    parts = [
        read_sheet(item, options.columns, labelled=False)
        if isinstance(item, Frame)
        else listed[item] or read_folder(item, _named_classes(options), labelled=False)
        for item in inputs
    ]
    merged = merge_cohorts(parts)
    if options.mask is not None:
        merged = _with_mask(merged, options.mask.absolute(), options.roi)
    elif options.roi is not None:
        raise UsageError(_LONE_ROI)
    if options.point is not None:
        if has_mask or len(merged) != 1 or merged.sheets:
            raise UsageError(
                "--point goes with one scan and no --mask. For several, use a sheet with a 'point' column."
            )
        merged = replace(merged, cases=(merged.cases[0].changed(mask=options.point),))
    return finished(merged, options)


def _with_mask(cohort: Cohort, mask: Path, roi: str | None) -> Cohort:
    # The mask may lie in the folder beside its one image.
    cases = [case for case in cohort.cases if case.path.resolve() != mask.resolve()] or list(cohort.cases)
    if len(cases) != 1 or cohort.sheets:
        raise UsageError("--mask goes with one image. For several, use a sheet with a 'mask' column.")
    return replace(cohort, cases=(cases[0].changed(mask=mask, roi=roi),))


def _named_classes(options: ReadOptions) -> set[str]:
    named = {folded(name) for name in options.classes}
    if named in (set(), {"all"}):
        return set()
    return named | {folded(theirs) for theirs, ours in options.class_map.items() if folded(ours) in named}


def _listed(path: Path | Frame, options: ReadOptions, labelled: bool) -> Cohort | None:
    """The cohort of a sheet or a public data set."""
    if isinstance(path, Frame):
        return read_sheet(path, options.columns, labelled)
    if not path.is_dir():
        if not ends_with(path, SHEET_ENDINGS):
            return None
        require_file(path)
        return read_sheet(path, options.columns, labelled)
    with decoding(path, "a folder"):
        sheets = [file for file in entries(path) if file.stem.lower() == "labels" and ends_with(file, SHEET_ENDINGS)]
    if len(sheets) > 1:  # labels.txt is often a list of the classes
        sheets = [sheet for sheet in sheets if sheet.suffix.lower() != ".txt" or lists_cases(sheet, options.columns)]
    if len(sheets) > 1:
        raise InputError(f"{path}: it holds {' and '.join(sheet.name for sheet in sheets)}. Name the one to use.")
    if sheets:
        return read_sheet(sheets[0], options.columns, labelled)
    return next((cohort for read in _PUBLIC_SETS if (cohort := read(path, options)) is not None), None)


def finished(cohort: Cohort, options: ReadOptions) -> Cohort:
    """Apply the options, and give each class one spelling."""
    if options.rois and any(case.image.roi for case in cohort.cases):
        raise UsageError(
            "--rois measures several parts of each mask, and --roi or a 'roi' column picks one. Leave out one of "
            "them; --column roi= sets the column aside."
        )
    if options.rois and any(isinstance(case.mask, Point) for case in cohort.cases):
        raise UsageError("--rois measures several parts of each mask, and a point gives one. Leave it out.")
    renamed = {folded(theirs): ours for theirs, ours in options.class_map.items()}
    labels = [case.label and renamed.get(folded(case.label), case.label) for case in cohort.cases]
    spellings = usual_spellings(filter(None, labels))
    patients = usual_spellings(case.patient for case in cohort.cases if case.patient)
    cases = [
        replace(
            case,
            images={name: _as_asked(image, options) for name, image in case.images.items()},
            patient=case.patient and patients[folded(case.patient)],
            label=spellings[folded(label)] if label else None,
        )
        for case, label in zip(cohort.cases, labels, strict=True)
    ]
    notes = cohort.notes
    wanted = {folded(name) for name in options.classes}
    if wanted and (wanted != {"all"} or "all" in spellings):
        if unknown := sorted(wanted - spellings.keys()):
            raise UsageError(f"--classes: the data has no '{unknown[0]}'. It has {', '.join(spellings.values())}.")
        cases = [case for case in cases if case.label and folded(case.label) in wanted]
        notes = (*notes, f"Left out {len(cohort) - len(cases)} cases of other classes.")
    classes = sorted({case.label for case in cases if case.label}, key=natural_key)
    return replace(
        cohort, cases=tuple(cases), classes=tuple(classes), notes=notes, codes=Codes(options.missing, options.real)
    )


def _as_asked(image: ImageFile, options: ReadOptions) -> ImageFile:
    return replace(
        image,
        series=image.series or options.series,
        spacing=image.spacing or options.spacing,
        override_spacing=options.override_spacing,
        intensity=options.intensity,
        rois=options.rois,
    )
