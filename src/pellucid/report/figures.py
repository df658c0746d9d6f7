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
from pellucid.core.scale_rules import RISK_GROUPS
from pellucid.report.metric_titles import METRIC_TITLES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, with dashes, so that lines can be told apart in grey and by any eye.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#000000", "#e69f00", "#56b4e9")
_DASHES = ("-", "--", "-.", ":")
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "legend.fontsize": 8,
    "text.parse_math": False,  # users' class names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "pellucid",
    "pdf.fonttype": 42,  # journals refuse Type 3
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_SQUARE = (3.5, 3.4)  # inches: one column of a journal
FIGURE_NAMES = ("roc", "calibration", "decision-curve", "agreement", "kaplan-meier")
_LEGEND_LINE = 0.16  # inches
_BINS = "Each point is a group of cases with like probabilities. The numbers count those of the first line."
_BENEFIT = "Acting on the model helps at the thresholds where its curve lies above both grey lines."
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


@dataclass(frozen=True)
class _Line:
    points: np.ndarray
    style: dict[str, Any]


def study_figures(evaluations: Mapping[str, Evaluation]) -> list[Figure]:
    """One evaluation, or several models' on the same cases, by name. A model has one colour in every figure."""

    def lines(part: Callable[[Evaluation], Curves]) -> dict[str, _Line]:
        found = {}
        for number, (model, evaluation) in enumerate(evaluations.items()):
            curves = part(evaluation)
            for at, (name, points) in enumerate(curves.items()):
                title = ", ".join([model] * (len(evaluations) > 1) + [name] * (len(curves) > 1)) or "Model"
                style = _style(number, number if len(curves) == 1 else at) if len(evaluations) > 1 else _style(at, at)
                found[title] = _Line(points, style)
        return found

    first = next(iter(evaluations.values()))
    figures = []
    if first.survival_curves:
        note = "Ticks mark the last visits of cases with no event. Below are the numbers still at risk."
        figures.append(_drawn("kaplan-meier", "Kaplan-Meier curves", note, partial(_kaplan_meier, first), (3.5, 3.8)))
    if first.agreement is not None:
        note = "Each point is a case. The band is the prediction interval, and filled points lie within theirs."
        figures.append(_drawn("agreement", "Estimates beside the truth", note, partial(_agreement, first.agreement)))
    for name, title, note, draw, curves in (
        ("roc", "ROC curve", "", _roc, lines(lambda found: found.roc_curves)),
        ("calibration", "Calibration", _BINS, _calibration, lines(lambda found: found.calibration_curves)),
        ("decision-curve", "Decision curve", _BENEFIT, _benefit, lines(lambda found: found.decision_curves)),
    ):
        if curves:
            size = (_SQUARE[0], _SQUARE[1] + _LEGEND_LINE * (len(curves) + 2 * (draw is _benefit) - 1))
            figures.append(_drawn(name, title, note, partial(draw, curves), size))
    return figures


def interval_figure(metric: str, estimates: Mapping[str, Estimate]) -> Figure:
    def draw(axes: Axes) -> None:
        for row, found in enumerate(estimates.values()):
            colour = _style(row, 0)["color"]
            axes.plot([found.low, found.high], [row, row], color=colour)  # type: ignore[arg-type]
            axes.plot([found.value], [row], "o", color=colour)  # type: ignore[arg-type]
        axes.set_yticks(range(len(estimates)), [name.replace(" (", "\n(") for name in estimates])
        axes.set(xlabel=METRIC_TITLES[metric], ylim=(len(estimates) - 0.5, -0.5))

    return _drawn(
        metric, f"{METRIC_TITLES[metric]}, with its 95% interval", "", draw, (3.5, 0.7 + 0.35 * len(estimates))
    )


def _style(colour: int, dashes: int) -> dict[str, Any]:
    return {"color": _COLOURS[colour % len(_COLOURS)], "linestyle": _DASHES[dashes % len(_DASHES)]}


def _drawn(
    name: str, title: str, note: str, draw: Callable[[Axes], None], size: tuple[float, float] = _SQUARE
) -> Figure:
    import matplotlib
    from matplotlib.figure import Figure as Canvas

    # A page's text is drawn by the browser, which has the letters.
    warnings.filterwarnings("ignore", "Glyph .* missing from", UserWarning)
    with _styling, matplotlib.rc_context(_STYLE):
        canvas = Canvas(size, layout="constrained")
        svg = io.BytesIO()
        pdf = io.BytesIO()
        draw(canvas.add_subplot())
        canvas.savefig(svg, format="svg", metadata={"Date": None})
        canvas.set_layout_engine("none")
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return Figure(name, title, note, size, svg.getvalue(), pdf.getvalue())


def _plotted(axes: Axes, curves: Mapping[str, _Line], marker: str = "") -> dict[str, Any]:
    return {
        name: axes.plot(*line.points.T[:2], **line.style, marker=marker, markersize=3)[0]
        for name, line in curves.items()
    }


def _legend(axes: Axes, handles: Mapping[str, Any]) -> None:
    """Below the axes, where it hides no curve."""
    if len(handles) > 1:
        axes.figure.legend(
            list(handles.values()), list(handles), frameon=False, loc="outside lower left", labelspacing=0.3
        )


def _square(axes: Axes, curves: Mapping[str, _Line], across: str, up: str, marker: str = "") -> None:
    axes.plot([0, 1], [0, 1], color="0.6", linewidth=0.8, linestyle=":")
    axes.set(xlabel=across, ylabel=up, xlim=(-0.03, 1.03), ylim=(-0.03, 1.06))
    _legend(axes, _plotted(axes, curves, marker))


def _roc(curves: Mapping[str, _Line], axes: Axes) -> None:
    _square(axes, curves, "1 \u2212 specificity", "Sensitivity")


def _calibration(curves: Mapping[str, _Line], axes: Axes) -> None:
    _square(axes, curves, "Probability given", "Share observed", "o")
    first = next(iter(curves.values()))
    for given, observed, count in first.points:
        place = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center"}
        axes.annotate(f"{count:.0f}", (given, observed), **place, fontsize=7, color=first.style["color"])  # type: ignore[arg-type]


def _benefit(curves: Mapping[str, _Line], axes: Axes) -> None:
    for line in curves.values():
        (everyone,) = axes.plot(line.points[:, 0], line.points[:, 2], color="0.6", linewidth=0.9, linestyle="--")
    nobody = axes.axhline(0, color="0.6", linewidth=0.9)
    top = max(float(line.points[:, 1:].max()) for line in curves.values()) * 1.1 + 0.01
    axes.set(xlabel="Threshold probability", ylabel="Net benefit", xlim=(0, 1), ylim=(-top / 8, max(top, 0.02)))
    _legend(axes, _plotted(axes, curves) | {"Act on all": everyone, "Act on none": nobody})


def _agreement(rows: np.ndarray, axes: Axes) -> None:
    truth, estimates, low, high = rows[rows[:, 1].argsort()].T
    is_within = (low <= truth) & (truth <= high)
    axes.fill_between(estimates, low, high, color=_COLOURS[0], alpha=0.12, linewidth=0)
    axes.axline((truth.mean(), truth.mean()), slope=1, color="0.6", linewidth=0.8, linestyle=":")
    axes.scatter(estimates[is_within], truth[is_within], 6, color=_COLOURS[0], linewidths=0)
    axes.scatter(
        estimates[~is_within], truth[~is_within], 10, facecolors="none", edgecolors=_COLOURS[1], linewidths=0.7
    )
    axes.set(xlabel="Estimate", ylabel="Truth")


def _kaplan_meier(evaluation: Evaluation, axes: Axes) -> None:
    curves = evaluation.survival_curves
    last = max(float(curve.times.max()) for curve in curves.values())
    unit = getattr(evaluation.rule, "unit", "")
    axes.set(
        xlabel=f"Time, in {unit}" if unit else "Time", ylabel="Share with no event", xlim=(0, last or 1), ylim=(0, 1.03)
    )
    axes.locator_params(axis="x", nbins=5)
    ticks = [tick for tick in axes.get_xticks() if 0 <= tick <= last]
    below = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points", "annotation_clip": False}
    for at, (name, curve) in enumerate(curves.items()):
        style = _style((0, 2, 1)[RISK_GROUPS.index(name)], at)
        times, shares = curve.steps.T
        axes.step(times, shares, where="post", **style, label=name)
        left = curve.times[~curve.events]
        axes.plot(left, shares[np.searchsorted(times, left, "right") - 1], "|", color=style["color"], markersize=4)
        down = -42 - 11 * at
        axes.annotate(name, (0, 0), xytext=(-14, down), ha="right", color=style["color"], **below)  # type: ignore[arg-type]
        for tick in ticks:
            at_risk = str(np.count_nonzero(curve.times >= tick))
            axes.annotate(at_risk, (tick, 0), xytext=(0, down), ha="center", color=style["color"], **below)  # type: ignore[arg-type]
    axes.legend(frameon=False, loc="upper right")
