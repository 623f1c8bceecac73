"""The paper's Figures 3, 4 and 5 as image files."""

import io
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from bertmasker_plugin.analysis.cases import Case
from bertmasker_plugin.pages.clouds import HEIGHT, WIDTH, Cloud
from bertmasker_plugin.pages.rendering import render
from bertmasker_plugin.terminal import printable
from bertmasker_plugin.text.cleaning import clean

_CASE_WIDTH = 90


def case_rows(case: Case) -> dict[str, str]:
    """Returns the rows of Figure 4 for `case`: what each part of the model was given."""
    record = case.record
    private = [word["text"] for word in record["words"] if word.get("private_mask")]
    return {
        "Domain": record["domain"] or "none",
        "Prediction": f"{record['label']} (labelled {case.review.label or 'nothing'})",
        "Input": clean(case.review.text).text,
        "Shared input": clean(record["masked_text"]).text,
        "Private mask": clean(", ".join(private)).text,
    }


def figure_files(
    overall: Sequence[Cloud], by_domain: Mapping[str, Sequence[Cloud]], cases: Sequence[Case]
) -> dict[str, bytes]:
    """Returns the images of Figures 3 and 4 by file name.

    Args:
        overall: The clouds of all reviews.
        by_domain: The clouds of each domain.
        cases: The reviews that Figure 4 shows.
    """
    groups = {"all": overall}
    # The number keeps domains apart whose names differ only in odd characters.
    for number, (name, clouds) in enumerate(by_domain.items(), start=1):
        groups[f"{number:02}-{re.sub(r'[^A-Za-z0-9_]+', '-', name)[:40]}"] = clouds
    files = {}
    for name, clouds in groups.items():
        for cloud in clouds:
            stem = f"figure3-{name}-{cloud.kind}"
            files[f"{stem}.png"] = cloud.png()
            files[f"{stem}.svg"] = render("cloud.svg", cloud=cloud, width=WIDTH, height=HEIGHT)
    if cases:
        files |= {f"figure4.{kind}": _cases_image(cases, kind) for kind in ("png", "svg")}
    return files


def confusion_png(
    shares: Mapping[str, Sequence[float]], predicted: Sequence[str], *, title: str
) -> bytes:
    """Returns Figure 5 as a PNG image.

    Args:
        shares: For each true domain, the per cent of its reviews under each predicted domain.
        predicted: The names of the predicted domains, in the order of `shares`.
        title: The figure's title.
    """
    figure = _figure(2.5 + 0.33 * len(predicted), 2.3 + 0.33 * len(shares))
    axes = figure.subplots()
    axes.imshow(list(shares.values()), cmap="Blues", vmin=0, vmax=100)
    axes.set_xticks(range(len(predicted)), predicted, rotation=60, ha="right", parse_math=False)
    axes.set_yticks(range(len(shares)), list(shares), parse_math=False)
    axes.set(xlabel="Predicted domain, in per cent of each row", ylabel="True domain")
    axes.set_title(title, parse_math=False)
    for y, row in enumerate(shares.values()):
        for x, share in ((x, share) for x, share in enumerate(row) if share >= 0.5):
            colour = "white" if share > 55 else "black"
            axes.text(x, y, f"{share:.0f}", ha="center", va="center", size=8, color=colour)
    return _saved(figure, "png")


def _cases_image(cases: Sequence[Case], kind: str) -> bytes:
    lines = []
    for case in cases:
        for heading, text in case_rows(case).items():
            wrapped = textwrap.wrap(printable(" ".join(text.split())), _CASE_WIDTH) or [""]
            lines += [(heading * (n == 0), line) for n, line in enumerate(wrapped)]
        lines.append(("", ""))
    figure = _figure(8.5, 0.2 * len(lines))
    for n, (heading, line) in enumerate(lines):
        y = 1 - (n + 1) / len(lines)
        figure.text(0.01, y, heading, size=9, weight="bold")
        figure.text(0.14, y, line, size=9, family="monospace", parse_math=False)
    return _saved(figure, kind)


def _figure(width: float, height: float) -> Any:
    from matplotlib.figure import Figure

    return Figure(figsize=(width, height), dpi=160)


def _saved(figure: Any, kind: str) -> bytes:
    from matplotlib import rc_context

    # In SVG text stays text, so that the viewer's fonts supply what matplotlib's lack.
    with rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|.*does not support")
        figure.savefig(content := io.BytesIO(), format=kind, bbox_inches="tight")
    return content.getvalue()
