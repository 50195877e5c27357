"""Missing-value markers, for every reader of tables and labels."""

import re
from collections.abc import Collection, Iterable, Sequence

from wekabridge.utils.csv_cells import MISSING_MARKERS
from wekabridge.utils.errors import build_question, format_option

Markers = str | Sequence[str] | None


def get_markers(missing: Markers = None) -> tuple[str, ...]:
    """Return the unquoted texts that mean a missing value. The first is the empty string."""
    if missing is None:
        return ("", *MISSING_MARKERS)
    lists = [missing] if isinstance(missing, str | int | float) else missing
    texts = [part.strip() for text in lists for part in str(text).split(",")]
    return ("",) if texts == ["none"] else ("", *texts)


def find_na_question(labels: Collection[str], location: str) -> tuple[str, dict[str, str]] | None:
    """Return a cause and answers if, among these other `labels`, NA may be Namibia or North America."""
    if not labels or not (
        all(re.fullmatch("[A-Z]{2}", label) for label in labels) or {"EMEA", "APAC", "LATAM"} & {*labels}
    ):
        return None
    markers = ",".join(marker for marker in MISSING_MARKERS if marker != "NA")
    answers = {
        format_option("missing", markers): "if it is a code",
        format_option("missing", f"{markers},NA"): "if it is missing",
    }
    return f"{location}: NA occurs among codes such as {min(labels)!r}, so it may be a code.", answers


def parse_cells(cells: Iterable[str], location: str, missing: Markers = None) -> list[str | None]:
    """Return the values of one column of `cells` that still have their quotes, such as the lines of a labels file."""
    cells, markers = [cell.strip() for cell in cells], get_markers(missing)
    values = {cell: None if cell in markers else _unquote_cell(cell) or None for cell in set(cells)}
    labels = set(filter(None, values.values()))
    if missing is None and "NA" in values and (question := find_na_question(labels, location)):
        raise build_question(*question)
    return [values[cell] for cell in cells]


def _unquote_cell(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if len(cell) > 1 and cell[0] == cell[-1] == '"' else cell
