"""Finding the row of column names among a table's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from wekabridge.tables.dates import is_date
from wekabridge.tables.diagnostics import Diagnostics
from wekabridge.tables.names import normalize_name
from wekabridge.tables.numerals import is_number, is_placeholder
from wekabridge.utils.errors import format_option

Rows = Sequence[Sequence[str]]
Columns = Sequence[tuple[str, list[str]]]

_SAMPLE_COLUMN_COUNT, _MAX_EXTRA_HEADER_ROWS = 100, 3
_is_generated_name = re.compile("column[0-9]+").fullmatch
_is_year = re.compile(r"(18|19|20)[0-9]{2}").fullmatch
_is_survey_question = re.compile(r"\?|^(?:How|What|Why|Which|Where|When|Who) .*\byour?\b[^.!]*$").search


def find_header(rows: Rows, lines: Sequence[int], like_names: Sequence[str], diagnostics: Diagnostics) -> int | None:
    """Return the index of the header in `rows`, or None if there is none. `lines` holds the rows' line numbers."""
    width = get_common_width(rows)
    if like_names and (index := _find_known_names(rows, like_names, width)) is not None:
        return index
    start, complete = _skip_titles(rows, width)
    row, line, has_title = rows[start], lines[start], any(map(any, rows[:start]))
    if has_row_names(rows[start:]):
        answers = {format_option("header_row", line): "if it names every column but the first, as R writes it"}
        answers[format_option("header_row", lines[start + 1])] = "if it is a title"
        diagnostics.ask(f"line {line} has one cell fewer than the rows below it.", answers, line=line)
        return start
    columns = _get_columns(row, rows[start + 1 :])
    skip_titles = f"{format_option('skip_rows', f'1-{line - 1}')} " if has_title else ""
    answers = {format_option("header_row", 0): f"{skip_titles}if there is no header"}
    answers[format_option("header_row", line)] = "if it is the header"
    if start < complete and len(row) < width:
        answers = {}
    elif _has_name_above_values(columns):
        return start
    elif not has_title and (_is_data_row(columns) or (like_names and all(map(_is_generated_name, like_names)))):
        diagnostics.warn(f"Line {line} is read as data. {format_option('header_row', line)} makes it the header.")
        return None
    if start < complete:
        answers[format_option("header_row", lines[complete])] = f"if line {lines[complete]} is the header"
        diagnostics.ask(f"line {line} may be the header, but it does not name every column.", answers, line=line)
        return start if len(row) >= width else complete
    if (value := _find_data_value(row, columns, rows[start + 1 :])) is not None:
        cause = f"line {line} may be data, because {value[:60]!r} resembles the values below it."
        diagnostics.ask(cause, answers, line=line)
    return start


def get_common_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if any(row))
    return max(widths, key=lambda width: (widths[width], width))


def has_row_names(rows: Rows) -> bool:
    """Return whether these are a header and rows that begin with unique row names, as R writes them."""
    body = [row for row in rows[1:] if any(row)]
    if len(rows[0]) < 2 or not all(rows[0]) or rows[0][0].startswith("#") or not body or not any(rows[1]):
        return False
    is_longer = all(len(row) == len(rows[0]) + 1 for row in body) and any(row[-1] for row in body)
    return is_longer and len({row[0] for row in body}) == len(body)


def count_extra_header_rows(rows: Rows) -> int:
    """Count the first data rows that may hold units or more names: they lack numbers and differ from the rest."""
    count = next((index for index, row in enumerate(rows[: _MAX_EXTRA_HEADER_ROWS + 1]) if any(map(is_number, row))), 0)
    if not count or len(rows) <= 2 * count:
        return 0
    columns = [column for row in rows[:count] for column in _get_columns(row, rows[count:])]
    is_outlier = not any(cell in cells for cell, cells in columns) and any(_are_labels(cells) for _, cells in columns)
    has_unit = any(not is_placeholder(cell) and cells and all(map(is_number, cells)) for cell, cells in columns)
    return count if is_outlier or has_unit or _has_name_above_values(columns) else 0


def _find_known_names(rows: Rows, like_names: Sequence[str], width: int) -> int | None:
    known = set(map(normalize_name, like_names))
    for index, row in enumerate(rows):
        cells = [normalize_name(cell) for cell in row[:_SAMPLE_COLUMN_COUNT] if cell]
        is_match = 2 * len(known.intersection(cells)) > min(len(cells), len(known))
        if is_match and len(set(cells)) == len(cells) >= min(2, width):
            return index
    return None


def _skip_titles(rows: Rows, width: int) -> tuple[int, int]:
    """Return the indices of the first row that is not a title, and of the first with a cell in every used column."""
    filled = [{index for index, cell in enumerate(row[:width]) if cell} for row in rows]
    used = set().union(*filled)
    required = used - {min(used)} or used  # pandas and R leave the column of row names unnamed.
    complete = next((index for index, columns in enumerate(filled) if columns >= required), None)
    if complete is None:
        complete = next((index for index, columns in enumerate(filled) if len(columns) > 1), 0)
    for index, row in enumerate(rows[:complete]):
        is_comment = len(filled[index]) < 2 or row[0].startswith("#")
        if not is_comment and (
            all(filled[index:complete]) or _has_name_above_values(_get_columns(row, rows[index + 1 :]))
        ):
            return index, complete
    return complete, complete


def _get_columns(row: Sequence[str], rows: Rows) -> Columns:
    """Return each non-empty cell of `row`, with the non-empty cells of `rows` in its column."""
    body = [other for other in rows if other != row and len(other) >= min(2, len(row))]
    return [
        (cell, [other[index] for other in body if index < len(other) and other[index]])
        for index, cell in enumerate(row)
        if cell
    ]


def _has_name_above_values(columns: Columns) -> bool:
    """Return whether a word is above a column of numbers or dates."""
    for name, cells in columns if columns and not is_number(columns[0][0]) else ():
        values = [cell for cell in cells if not is_placeholder(cell)]
        is_word = re.search(r"[^\W\d]", name) and not (is_placeholder(name) or is_number(name) or is_date(name))
        if is_word and values and (all(map(is_number, values)) or all(map(is_date, values))):
            return True
    return False


def _are_labels(cells: Sequence[str]) -> bool:
    return 0 < 2 * len(set(cells)) <= len(cells) and not any(map(is_number, cells))


def _is_data_row(columns: Columns) -> bool:
    """Return whether the row has a fraction in a numeric column, or a label that recurs below."""
    numbers = [float(cell) for cell, _ in columns if re.fullmatch(r"[0-9]+(\.[0-9]+)?", cell)]
    if len(numbers) > 3 and all(left < right for left, right in pairwise(numbers)):
        return False  # These may be names, such as wavelengths.
    return any(
        bool(re.search("[.,][0-9]", cell) and cells and is_number(cells[0]))
        if is_number(cell)
        else cell in cells and _are_labels(cells)
        for cell, cells in columns
    )


def _find_data_value(row: Sequence[str], columns: Columns, body: Rows) -> str | None:
    """Return a cell of `row` that resembles data, if there is one."""
    # pandas numbers both the columns and the rows of a frame without names.
    if list(row) == ["", *map(str, range(len(row) - 1))] and [other[0] for other in body[:2]] == ["0", "1"]:
        return None
    numeric_columns = [(name, cells) for name, cells in columns if is_number(name)]
    if numeric_columns and (row[0] == numeric_columns[0][0] or not _are_numeric_names(numeric_columns)):
        return numeric_columns[0][0]
    return next((name for name, cells in columns if not is_number(name) and _is_similar_to_cells(name, cells)), None)


def _are_numeric_names(columns: Columns) -> bool:
    """Return whether the names are years or evenly spaced integers, and differ in form from the cells below."""
    if all(_is_year(name) for name, _ in columns):
        return not all(_is_year(cell) for _, cells in columns for cell in cells)
    if len(columns) < 3 or not all(name.isdecimal() and len(name) < 10 for name, _ in columns):
        return False
    steps = {int(right) - int(left) for (left, _), (right, _) in pairwise(columns)}
    has_same_form = all(cell.isdecimal() and len(cell) == len(name) for name, cells in columns for cell in cells)
    return len(steps) == 1 and min(steps) > 0 and not has_same_form


def _is_similar_to_cells(name: str, cells: list[str]) -> bool:
    if name in cells or re.fullmatch(r"\?|\w+://\S+|\S+@\S+\.\w+", name):
        return True
    if not cells or is_date(name):
        return bool(cells and is_date(cells[0]))
    if (form := re.sub(r"\d+", "0", name)) != name and all(re.sub(r"\d+", "0", cell) == form for cell in cells):
        return True
    if _is_survey_question(name):
        return 2 * sum(cell.endswith("?") for cell in cells) > len(cells)
    is_prose = len(name.split()) > (2 if name[-1] in ".!" else 3) and not re.search("[:(]", name)
    return is_prose and sum(len(cell.split()) for cell in cells) > 3 * len(cells)
