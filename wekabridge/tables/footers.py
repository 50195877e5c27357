"""Detecting rows that may not be data: totals and footnotes."""

import re
from collections.abc import Iterator

import numpy as np

from wekabridge.tables.grid import Grid, to_mask
from wekabridge.tables.numerals import DECIMAL_MARKS, is_number, parse_numbers

_TOTAL = (
    "(sub-?|grand |gesamt|zwischen|sous-)?(totals?|totale|totaal|totalt|totaux|sum|summe|summa|somme|suma|soma|gesamt"
    "|insgesamt|gesamtergebnis|eindtotaal|toplam|razem|ogółem|celkem|yhteensä|összesen|итого?|всего|合计|合計|总计|総計)"
)
_AVERAGE = "average|avg|mean|mittelwert|moyenne|durchschnitt|ortalama|promedio"
_SUMMARY = rf"(?i)^((\S+ ){{0,3}}{_TOTAL}:?( \S+){{0,3}}|({_AVERAGE}|all|overall|ensemble|zusammen|ergebnis):?)$"
_SAMPLE_ROW_COUNT, _MAX_SUMMARIES = 50, 200


def find_summary_rows(grid: Grid) -> Iterator[int]:
    """Yield the rows that aggregate others, and that are named as a summary or end the table without a name."""
    width, last_row = int(grid.row_lengths[0]), grid.row_count - 1
    is_named = to_mask(grid.get_columns(range(min(width, 3))).str.contains(_SUMMARY)).reshape(grid.row_count, -1)
    rows = np.flatnonzero(is_named.any(axis=1))[-_MAX_SUMMARIES:].tolist()
    if grid.is_last and last_row > 2 and last_row not in rows and grid.cells[last_row * width] is None:
        rows.append(last_row)
    if not rows or last_row < 2:
        return
    cells = max((parse_numbers(grid.cells, mark) for mark in DECIMAL_MARKS), key=lambda numbers: numbers.count())
    numbers = np.ma.masked_invalid(cells.to_numpy().reshape(-1, width))
    bounds, other_rows = [-1, *rows, last_row + 1], np.delete(numbers, rows, axis=0)
    for previous, row, following, texts in zip(bounds, rows, bounds[2:], grid.get_rows(rows), strict=False):
        name = next((text for text in texts[:3] if text and not is_number(text)), "")
        is_total, columns = re.fullmatch(f"{_TOTAL}:?", name, re.I), numbers[row].filled(0) != 0
        aggregate = np.ma.mean if re.match(_AVERAGE, name, re.I) else np.ma.sum
        groups = (numbers[previous + 1 : row], numbers[row + 1 : following], other_rows)
        results = (aggregate(np.ma.masked_invalid(group), axis=0).filled(0) for group in groups if len(group) > 1)
        matches = (np.isclose(result, numbers[row].data, 0.01 if name else 1e-9, 0)[columns] for result in results)
        # A final total may cover more rows than the table shows. In lower case, it may be a word in a word list.
        is_final_total = is_total and grid.is_last and row == last_row and not name.islower()
        if columns.any() and (is_final_total or any(map(np.any if is_total else np.all, matches))):
            yield row


def find_footnotes(grid: Grid, rows: np.ndarray, filled_counts: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return the last `rows` if they have only one cell each and may be notes, and whether that is certain."""
    data_rows = rows[filled_counts[rows] > 1]
    if not len(data_rows) or not len(notes := rows[rows > data_rows[-1]]):
        return rows[:0], False
    column, texts = ([row[0] for row in grid.get_rows(part)] for part in (data_rows[-_SAMPLE_ROW_COUNT:], notes))
    if all(map(is_number, column)) and all(re.search(r"[^\W\d]{4}|[-_=*]{3}", text) for text in texts):
        return notes, True
    if notes[0] == data_rows[-1] + 1 or len(notes) + len(data_rows) < len(rows):
        return rows[:0], False
    word_count = max(len(cell.split()) for cell in column)
    is_prose = all(len(text.split()) > max(word_count, 1 if ":" in text else 2) for text in texts)
    return notes, is_prose or bool((grid.row_lengths[notes] < grid.row_lengths[data_rows[-1]]).all())
