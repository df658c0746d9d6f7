"""The figures of a study, as SVG and PDF."""

import io
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from pellucid.core.results import Estimate, Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, with dashes, so that lines can be told apart in grey and by any eye.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")
_DASHES = ("-", "--", "-.", ":")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,  # users' class names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "pellucid",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_SQUARE = (3.5, 3.4)  # inches: one column of a journal
_styling = threading.Lock()  # matplotlib's style is global

Curves = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    note: str
    inches: tuple[float, float]
    svg: bytes
    pdf: bytes


def study_figures(evaluations: Mapping[str, Evaluation]) -> list[Figure]:
    """One evaluation, or several models' on the same cases, by name."""

    def named(part: Callable[[Evaluation], Curves]) -> dict[str, np.ndarray]:
        return {
            ", ".join([model] * (len(evaluations) > 1) + [name] * (len(curves) > 1)) or "Model": curve
            for model, curves in ((model, part(found)) for model, found in evaluations.items())
            for name, curve in curves.items()
        }

    calibration = "Cases are grouped by tenths of the probability given."
    benefit = "Acting on the model helps at the thresholds where its curve lies above both grey lines."
    return [
        _drawn("roc", "ROC curve", "", partial(_roc, named(lambda found: found.roc_curves))),
        _drawn(
            "calibration",
            "Calibration",
            calibration,
            partial(_calibration, named(lambda found: {"": found.calibration_curve})),
        ),
        _drawn(
            "decision-curve", "Decision curve", benefit, partial(_benefit, named(lambda found: found.decision_curves))
        ),
    ]


def interval_figure(aucs: Mapping[str, Estimate]) -> Figure:
    def draw(axes: "Axes") -> None:
        for row, found in enumerate(aucs.values()):
            colour = _COLOURS[row == 0]
            axes.plot([found.low, found.high], [row, row], color=colour)  # type: ignore[arg-type]
            axes.plot([found.value], [row], "o", color=colour)  # type: ignore[arg-type]
        axes.set_yticks(range(len(aucs)), list(aucs))
        axes.set(xlabel="AUC", ylim=(len(aucs) - 0.5, -0.5))
        axes.figure.set_layout_engine("constrained")  # type: ignore[union-attr]

    return _drawn("auc", "AUC, with its 95% interval", "", draw, (6.5, 0.8 + 0.3 * len(aucs)))


def _drawn(
    name: str, title: str, note: str, draw: Callable[["Axes"], None], size: tuple[float, float] = _SQUARE
) -> Figure:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    # A page's text is drawn by the browser, which has the letters.
    warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
    with _styling, matplotlib.rc_context(_STYLE):
        canvas = Canvas(size)
        svg = io.BytesIO()
        pdf = io.BytesIO()
        canvas.subplots_adjust(left=0.18, bottom=0.14, right=0.96, top=0.97)
        draw(canvas.add_subplot())
        canvas.savefig(svg, format="svg", metadata={"Date": None})
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Figure(name, title, note, size, svg.getvalue(), pdf.getvalue())


def _lines(axes: "Axes", curves: Curves, marker: str = "") -> list[Any]:
    return [
        axes.plot(*curve.T[:2], color=_COLOURS[at % 7], linestyle=_DASHES[at % 4], marker=marker, markersize=3)[0]
        for at, curve in enumerate(curves.values())
    ]


def _square(axes: "Axes", curves: Curves, across: str, up: str, marker: str = "") -> None:
    axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, linestyle=":")
    lines = _lines(axes, curves, marker)
    axes.set(xlabel=across, ylabel=up, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    if len(curves) > 1:
        axes.legend(lines, list(curves), frameon=False, fontsize=7, loc="lower right")


def _roc(curves: Curves, axes: "Axes") -> None:
    _square(axes, curves, "1 \u2212 specificity", "Sensitivity")


def _calibration(curves: Curves, axes: "Axes") -> None:
    _square(axes, curves, "Probability given", "Share observed", "o")


def _benefit(curves: Curves, axes: "Axes") -> None:
    for curve in curves.values():
        (everyone,) = axes.plot(curve[:, 0], curve[:, 2], color="0.6", linewidth=0.9, linestyle="--")
    nobody = axes.axhline(0, color="0.6", linewidth=0.9)
    top = max(float(curve[:, 1:].max()) for curve in curves.values()) * 1.3 + 0.01
    lines = [*_lines(axes, curves), everyone, nobody]
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), ylim=(-top / 8, max(top, 0.02)))
    axes.legend(lines, [*curves, "Act on all", "Act on none"], frameon=False, fontsize=7, loc="upper right")
