"""The Experimenter's comparison table: each classifier against the first, by the corrected paired t-test."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, NamedTuple

import polars as pl

from wekabridge.java import bridge
from wekabridge.presentation import TableBlock, to_csv, to_latex, to_markdown, to_text
from wekabridge.utils.errors import ParameterError
from wekabridge.utils.files import PathLike, write_text

SIGNIFICANCE_LEVEL = 0.05  # the Experimenter's default
_FoldRecords = Sequence[Mapping[str, Any]]


class TTest(NamedTuple):
    """The field names are the columns of CSV output and the keys of JSON output."""

    data: str
    classifier: str
    mean: float | None
    deviation: float | None
    difference: float | None = None  # from the first classifier
    p: float | None = None
    mark: str = ""  # v for significantly higher, and * for significantly lower

    def format_cell(self) -> str:
        if self.mean is None:
            return "?"
        format_spec = ".2e" if 0 < abs(self.mean) < 0.01 else "z.4f"
        deviation = "" if self.deviation is None else f" ({self.deviation:{format_spec}})"
        return f"{self.mean:{format_spec}}{deviation} {self.mark}".strip()


@dataclass(frozen=True, repr=False)
class TTests:
    """The Experimenter's comparison table, from `Evaluated.compare`. Print it to see the table.

    Each classifier is compared with the first by the corrected paired t-test, two-sided at the 0.05 level, with no
    correction for the number of comparisons. The means are those of the folds' own scores, so they differ slightly from
    `Evaluated.summary` where the folds differ in size.

    Attributes:
        score: The name of the compared score.
        method: How the classifiers were tested.

    Examples:
        >>> tests = wb.cross_validate("arff/points.arff", ["ZeroR", "IBk"], folds=4, repeats=3).compare()
        >>> tests.table.select("classifier", "mark").rows()
        [('ZeroR', ''), ('IBk', 'v')]
        >>> tests.save("comparison.tex")
    """

    score: str
    method: str
    rows: list[TTest]

    def __repr__(self) -> str:
        return to_text(self._build_table())

    def _repr_html_(self) -> str:
        return self._build_table()._repr_html_()

    @property
    def table(self) -> pl.DataFrame:
        """One row for each `data` set and `classifier`, with the `mean` and `deviation` over the folds, and the test.

        `difference` is from the first classifier, and `p` is its p-value. `mark` is "v" for a significantly higher
        score, "*" for a significantly lower one, and otherwise empty.
        """
        schema = {name: pl.String if name in ("data", "classifier", "mark") else pl.Float64 for name in TTest._fields}
        return pl.DataFrame(self.rows, schema, orient="row")

    def to_csv(self) -> str:
        """Render `table` with full precision.

        Returns:
            CSV text.
        """
        return to_csv(TableBlock(None, "", TTest._fields, self.rows))

    def to_latex(self) -> str:
        """Render the table with a row for each data set and a column for each classifier.

        Returns:
            LaTeX source, which needs the packages booktabs and graphicx.
        """
        return to_latex(self._build_table())

    def to_markdown(self) -> str:
        """Render the table with a row for each data set and a column for each classifier.

        Returns:
            Markdown text.
        """
        return to_markdown(self._build_table())

    def save(self, path: PathLike) -> None:
        """Write the table to a file.

        Args:
            path: A .csv, .tex, .md or .txt file.
        """
        write_text(path, _FORMATTERS[validate_comparison_path(path)](self))

    def _build_table(self) -> TableBlock:
        """Pivot `rows` to a row for each data set and a column for each classifier."""
        classifiers = list(dict.fromkeys(row.classifier for row in self.rows))
        cells = [[data, *map(TTest.format_cell, rows)] for data, rows in groupby(self.rows, lambda row: row.data)]
        has_deviations = any(row.deviation is not None for row in self.rows)
        footnote = "Standard deviations over the folds are in brackets." if has_deviations else ""
        if any(row.p is not None for row in self.rows):
            footnote += (
                f" v is significantly higher than {classifiers[0]}, and * is significantly lower "
                f"(corrected paired t-test, two-sided, at {SIGNIFICANCE_LEVEL})."
            )
            if len(cells) > 1:
                marks = [[row.mark for row in self.rows if row.classifier == name] for name in classifiers[1:]]
                counts = ("/".join(str(column.count(mark)) for mark in ("v", "", "*")) for column in marks)
                cells.append(["higher/neither/lower", "", *counts])
        return TableBlock(
            "classifiers", f"Mean {self.score} by {self.method}.", ["data", *classifiers], cells, footnote
        )


_FORMATTERS = {".csv": TTests.to_csv, ".tex": TTests.to_latex, ".md": TTests.to_markdown, ".txt": TTests.__repr__}


def validate_comparison_path(path: PathLike, parameter: str = "path") -> str:
    """Return the lowercase suffix of `path`."""
    if (suffix := Path(path).suffix.lower()) not in _FORMATTERS:
        raise ParameterError(
            f"{path} has an unknown format. Use one of the suffixes: {', '.join(_FORMATTERS)}.", parameter=parameter
        )
    return suffix


def compare_classifiers(fold_records: _FoldRecords, score: str, method: str) -> TTests:
    """Test each classifier against the first. `fold_records` must be grouped by data set, and then by classifier."""
    rows = []
    baselines: dict[str, _FoldRecords] = {}
    for (data, classifier), group in groupby(fold_records, itemgetter("data", "classifier")):
        folds = list(group)
        baseline = baselines.setdefault(data, folds)
        values = [fold[score] for fold in folds if fold[score] is not None]
        row = TTest(data, classifier, fmean(values) if values else None, stdev(values) if len(values) > 1 else None)
        rows.append(row if folds is baseline else _run_t_test(row, folds, baseline, score))
    return TTests(score, method, rows)


def _run_t_test(row: TTest, folds: _FoldRecords, baseline: _FoldRecords, score: str) -> TTest:
    """Return `row` with its difference, p-value and mark, as far as the folds with both scores allow."""
    pairs = [pair for pair in zip(folds, baseline, strict=True) if all(fold[score] is not None for fold in pair)]
    if not pairs:
        return row
    values, baseline_values = ([fold[score] for fold in side] for side in zip(*pairs, strict=True))
    difference = fmean(values) - fmean(baseline_values)
    if len(pairs) < 2:
        return row._replace(difference=difference)
    size_ratio = sum(fold["test_rows"] for fold, _ in pairs) / sum(fold["training_rows"] for fold, _ in pairs)
    # WEKA treats a difference below 1e-6 as zero. Rescaling makes the test independent of the score's unit.
    scale = 100 / (max(map(abs, values + baseline_values)) or 1)
    scaled = ([scale * value for value in side] for side in (values, baseline_values))
    p_value = bridge.run_task("classifying.run_corrected_t_test", *scaled, size_ratio)
    mark = ("v" if difference > 0 else "*") if p_value <= SIGNIFICANCE_LEVEL else ""
    return row._replace(difference=difference, p=p_value, mark=mark)
