"""The arithmetic written out. The trail page and the terminal share every line of working."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Final

from common.text import printable
from scoring.audit.arithmetic import Cell, DimensionScore, Scorecard, half_up
from scoring.audit.model import FACTORS, MAX_QUALITY

TIMES: Final = "\N{MULTIPLICATION SIGN}"
RULES: Final = (
    "Verdict factors: " + ", ".join(f"{name} {factor}" for name, factor in FACTORS.items()) + ".",
    f"A story's points = weight {TIMES} quality {TIMES} factor. "
    f"Its maximum = weight {TIMES} {MAX_QUALITY}.",
    "An n/a story adds to neither sum. A story judged none adds to the maximum.",
    f"A dimension = 100 {TIMES} its points / its maxima, rounded to 1 decimal.",
    f"The score = the sum of (rounded dimension {TIMES} blend weight) / the sum of those blend "
    "weights, stored to 1 decimal. A dimension where no story applies is in neither sum.",
    "A displayed figure is the stored one rounded to a whole number.",
    "Every rounding is half-up: 31.45 is stored as 31.5 and displayed as 32.",
)


def two_decimals(exact: Decimal) -> str:
    """With the third decimal too, if any: without it, a reader's sum could round the other way."""
    shown = half_up(exact, 2)
    return str(shown) if shown == exact else f"{shown} (exactly {exact})"


def cell_working(cell: Cell) -> str:
    story = cell.story
    if cell.points is None:
        return "does not apply: left out of both sums"
    product = f" {TIMES} ".join(
        map(str, (story.weight, story.quality or 0, FACTORS[story.verdict]))
    )
    return f"{product} = {cell.points} of {cell.maximum}"


def dimension_working(part: DimensionScore) -> str:
    if part.value is None:
        return "no story applies: left out of the score"
    return f"100 {TIMES} {part.points} / {part.maximum} = {part.value}"


def contribution_working(part: DimensionScore) -> str:
    if part.contribution is None:
        return "left out"
    return f"{part.value} {TIMES} {part.dimension.blend} = {two_decimals(part.contribution)}"


def totals(card: Scorecard) -> list[tuple[str, str]]:
    """The labelled steps from the contributions to the displayed score."""
    if card.score is None:
        return [("Stored score", "none: no story applies")]
    exact = f"{card.total:.2f}" if card.total == half_up(card.total, 2) else card.total
    return [
        ("Sum", two_decimals(card.total)),
        ("Divisor", str(card.divisor)),
        ("Stored score", f"{exact} / {card.divisor} = {card.score}"),
        ("Displayed score", str(card.display)),
    ]


def headline(card: Scorecard) -> str:
    return "no score" if card.display is None else f"{card.display} out of 100"


def trail_text(card: Scorecard) -> str:
    return "\n".join(map(printable, _lines(card)))


def _lines(card: Scorecard) -> Iterator[str]:
    yield f"{card.audit.product}: {headline(card)}"
    yield ""
    steps = [(part.dimension.name, contribution_working(part)) for part in card.dimensions]
    yield from (f"  {label:<17}{working}" for label, working in steps + totals(card))
    for part in card.dimensions:
        value = "no value" if part.value is None else f"{part.value} out of 100"
        yield ""
        yield f"{part.dimension.name}: {value}, blend weight {part.dimension.blend}"
        yield f"  {part.dimension.meaning}"
        yield f"  {dimension_working(part)}"
        for cell in part.cells:
            story = cell.story
            yield ""
            yield f"  {story.title} [{story.id}]"
            yield f"    weight {story.weight}, {story.verdict}: {cell_working(cell)}"
            for evidence in story.evidence:
                yield f"    {evidence.kind}: {evidence.url}"
                yield f'      "{evidence.quote}"'
    yield ""
    yield "Rules"
    yield from (f"  {rule}" for rule in RULES)
