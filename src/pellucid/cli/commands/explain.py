"""pellucid explain"""

from pathlib import Path
from typing import Annotated, Any

import typer

import pellucid
from pellucid.cli import options as shared
from pellucid.cli.terminal import finish, say
from pellucid.core.errors import UsageError

_OWN = {
    "case": shared.option(str, "--case", "ID", "Explain only this case of DATA."),
    "marks": shared.option(list[str], "--correct", "CONCEPT=present|absent", "Overrule a concept. Repeatable."),
    "kind": shared.option(str, "--kind", "html|json", "What to write into a folder. html by default."),
}
_MARKS = {"present": True, "yes": True, "1": True, "absent": False, "no": False, "0": False}


@shared.taking(_OWN, shared.LONE_MASK, shared.READING, shared.RUNNING)
def explain(
    model: shared.ModelFile,
    image: Annotated[Path, typer.Argument(metavar="INPUT", help="An image, a volume, a DICOM folder or DATA.")],
    out: Annotated[Path, typer.Option("--out", help="F.html or F.json for one case; a folder for every case.")],
    **options: Any,
) -> None:
    """Show why a decision was made."""
    if out.suffix.lower() not in (".html", ".json"):
        if options.keys() & {"marks", "case"} or (out.suffix and not out.is_dir()):
            raise UsageError(f"{out}: one case is explained as .html or .json. Give --out one of those endings.")
        finish(pellucid.load(model).explain_all(image, out, **options), out / "index.html")
        return
    words = options.pop("marks", {})
    for word in (word for word in words.values() if word.lower() not in _MARKS):
        raise UsageError(f"--correct takes present or absent, not '{word}'.")
    report = pellucid.load(model).explain(image, **options)
    report = report.correct({name: _MARKS[word.lower()] for name, word in words.items()})
    report.save(out)
    say(" ".join([report.text, *report.review_reasons, *report.notes]))
    if flip := report.smallest_flip():
        changes = "; ".join(f"mark {name} {'present' if present else 'absent'}" for name, present in flip.items())
        say(f"The smallest change that would flip the decision: {changes}.")
    finish([], out)
