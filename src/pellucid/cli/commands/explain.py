"""pellucid explain"""

from pathlib import Path
from typing import Any

import click

import pellucid
from pellucid.cli.options import PATH, command, out, settings
from pellucid.cli.terminal import finish, say
from pellucid.core.errors import UsageError
from pellucid.core.wording import mark_in_words
from pellucid.settings.commands import Explaining, Scoring
from pellucid.settings.reading import LoneCovariates, ReadOptions
from pellucid.settings.running import Running, Writing


@command("explain")
@click.argument("model", type=PATH)
@click.argument("image", type=PATH, metavar="INPUT")
@out("PATH", "F.html or F.json for one case; a folder for every case.")
@settings(Explaining)
@settings(Scoring, only=["by"])
@settings(LoneCovariates)
@settings(ReadOptions)
@settings(Writing)
@settings(Running)
def explain(model: Path, image: Path, out: Path, **given: Any) -> None:
    """Show why a decision was made."""
    if out.suffix.lower() not in (".html", ".json"):
        if "correct" in given or (out.suffix and not out.is_dir()):
            raise UsageError(f"{out}: one case is explained as .html or .json. Give --out one of those endings.")
        results = pellucid.load(model).explain_all(image, out, progress=True, **given)
        finish(out / "index.html", results, len(results))
        return
    if given.keys() & {"kind", "by"}:
        raise UsageError("--kind and --by go with a folder as --out. One case's form follows from its file's ending.")
    marks = given.pop("correct", {})
    overwrite = given.pop("overwrite", False)
    report = pellucid.load(model).explain(image, progress=True, **given).correct(marks)
    report.save(out, overwrite=overwrite)
    say(" ".join([report.text, *report.review_reasons, *report.notes]))
    if flip := report.smallest_flip():
        changes = "; ".join(f"mark {name} {mark_in_words(mark)}" for name, mark in flip.items())
        say(f"The smallest change that would flip the decision: {changes}.")
    finish(out)
