"""The report section on each input: its scores, heat maps, clusters and classes."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise, zip_longest

import numpy as np
from scipy.sparse import csr_matrix

from wekabridge.experiment.grouping import group_by_key
from wekabridge.experiment.model import Case, Input
from wekabridge.experiment.plan import Plan
from wekabridge.experiment.score_table import ScoreAggregation, ScoreTable, get_level_names
from wekabridge.experiment.store import Store
from wekabridge.presentation import Cell, FigureBlock, HeatMap, TableBlock, capitalize_first
from wekabridge.report.blocks import Block, Section, collapse_long_table
from wekabridge.report.scores import get_factor_headings, split_by_other_factors
from wekabridge.scores import CATALOGUE
from wekabridge.text import Documents
from wekabridge.utils.messages import format_count

_TOP_TERM_COUNT = 8
# Limits on the page size and rendering time, independent of the experiment's size.
_MAX_CASES_SHOWN = 60
_MAX_MAPS_PER_FIGURE, _MAX_MAPS = 6, 30
_MAX_CLASSES = _MAX_CLUSTERS = 30
_OTHER_CLASSES = "(other classes)"


@dataclass(frozen=True)
class Cluster:
    number: int  # 1-based, as in WEKA; 0 is for unassigned documents
    size: int
    classes: Counter[str]
    terms: str | None

    @property
    def name(self) -> int | str:
        return self.number or "none"

    def to_row(self) -> dict[str, Cell]:
        cells: dict[str, Cell] = {"Cluster": self.name, "Documents": self.size}
        if self.classes:
            name, count = self.classes.most_common(1)[0]
            cells |= {"Largest class": name, "Its share": count / self.size}
        return cells if self.terms is None else cells | {"Top terms": self.terms}


@dataclass(frozen=True)
class CaseView:
    """The displayed data of one case. It uses the first finished run, so that the choice is independent of scores."""

    case: Case
    seed: int | None  # None for an unseeded clusterer
    run: np.ndarray | None
    clusters: list[Cluster]

    def format_title(self, plan: Plan) -> str:
        return plan.format_condition(self.case.condition) + ("" if self.seed is None else f", seed {self.seed}")


def build_per_input_table(score_table: ScoreTable, plan: Plan) -> Block:
    """Build a table with a row per input and setting, and a column per measure or, for one measure, per score."""
    primary, names = ScoreAggregation(score_table.scores[0]), score_table.get_levels(score_table.by)
    if is_single := len(names) == 1:
        columns = {ScoreAggregation(score).heading: (ScoreAggregation(score), names[0]) for score in score_table.scores}
    else:
        columns = {name: (primary, name) for name in names}
    key_columns = get_factor_headings(score_table.get_other_factors(primary.score))
    inputs = {input_.name: input_ for input_ in plan.inputs}
    rows: list[list[Cell]] = []
    bold_cells = set()
    for levels, subset in split_by_other_factors(score_table, primary.score).items():
        values_by_input = [
            dict(
                zip(
                    subset.get_paired_inputs(aggregation.score),
                    subset.get_values(aggregation).get(name, np.empty(0)).tolist(),
                    strict=False,
                )
            )
            for aggregation, name in columns.values()
        ]
        for name in subset.get_paired_inputs(primary.score):
            values = [column.get(name) for column in values_by_input]
            signed_values = {index: primary.sign * value for index, value in enumerate(values) if value is not None}
            if not is_single and len({*signed_values.values()}) > 1:
                bold_cells |= {
                    (len(rows), len(key_columns) + 2 + index)
                    for index in signed_values
                    if signed_values[index] == max(signed_values.values())
                }
            rows.append([*levels, inputs[name].text, inputs[name].documents, *values])
    caption = f"{'Scores' if is_single else primary.heading} by {score_table.input_noun[0]}"
    is_seed_mean = CATALOGUE[primary.score].subject == "clustering" and plan.run_count > len(plan.cases)
    caption += ": the mean of seeds" if is_seed_mean else ""
    table = TableBlock(
        "by-query",
        caption,
        [*key_columns, capitalize_first(score_table.input_noun[0]), "Documents", *columns],
        rows,
        bold=bold_cells,
    )
    return collapse_long_table(table, 30)


def build_inputs_section(store: Store, leading_blocks: list[Block]) -> Section:
    plan = store.plan
    views = group_by_key((case.input, _load_case_view(store, case)) for case in plan.cases)
    # Interleave the corpora, so that each is shown before the case limit is reached.
    rounds = zip_longest(*group_by_key((input_.corpus, input_) for input_ in plan.inputs).values())
    sections: dict[Input, Section] = {}
    case_count = map_count = 0
    for input_ in filter(None, chain.from_iterable(rounds)):
        case_count += len(views[input_])
        if sections and case_count > _MAX_CASES_SHOWN:
            break
        heat_maps = _build_heat_maps(store, views[input_]) if map_count < _MAX_MAPS else []
        map_count += len(heat_maps)
        sections[input_] = _build_input_section(plan, input_, views[input_][:_MAX_CASES_SHOWN], heat_maps, not sections)
    blocks = [*leading_blocks, *(sections[input_] for input_ in plan.inputs if input_ in sections)]
    if len(sections) < len(plan.inputs) and plan.run_count:
        blocks.append(
            f"The page shows {len(sections)} of the {len(plan.inputs):,} {plan.input_noun[1]}. These files have all:"
        )
    return Section(
        capitalize_first(plan.input_noun[1]), [], [*blocks, *_build_export_tables(plan, list(chain(*views.values())))]
    )


def _load_case_view(store: Store, case: Case) -> CaseView:
    seed, run = next(iter(store.load_assignments(case).items()), (None, None))
    if run is None or case.clusterer is None:
        return CaseView(case, None, None, [])
    members = store.load_members(case.input)
    numbers, cluster_indices, sizes = np.unique(run, return_inverse=True, return_counts=True)
    classes: list[Counter[str]] = [Counter() for _ in numbers]
    for (cluster_index, label), count in sorted(
        Counter(zip(cluster_indices.tolist(), members.labels or (), strict=False)).items()
    ):
        classes[cluster_index][label] = count
    has_terms = store.plan.get_corpus(case.input.corpus).get_weighting(case.condition.weighting)
    terms = (
        _find_top_terms(store.load_weighted_source(case), np.array(members.rows), cluster_indices)
        if has_terms
        else [None] * len(numbers)
    )
    clusters = list(map(Cluster, (numbers + 1).tolist(), sizes.tolist(), classes, terms))
    return CaseView(case, seed if case.clusterer.is_seeded else None, run, clusters)


def _build_heat_maps(store: Store, views: list[CaseView]) -> list[HeatMap]:
    """Build one heat map per matrix, with rows ordered by the clusters of the first case that uses it."""
    heat_maps: dict[str, HeatMap] = {}
    for view in views:
        case, title = view.case, view.format_title(store.plan)
        if case.matrix_name in heat_maps or not case.measure or not (preview := store.load_matrix_preview(case)).size:
            continue
        groups = np.empty(0, int)
        if view.run is not None:
            groups = view.run[: len(preview)] + 1
            # Within a cluster, sort by the value against its first document, which places similar rows together.
            _, first_rows, cluster_indices = np.unique(groups, return_index=True, return_inverse=True)
            order = np.lexsort((preview[np.arange(len(preview)), first_rows[cluster_indices]], groups))
            preview, groups = preview[order][:, order], groups[order]
        heat_maps[case.matrix_name] = HeatMap(title, preview, case.measure.is_similarity, groups.tolist())
        if len(heat_maps) == _MAX_MAPS_PER_FIGURE:
            break
    return list(heat_maps.values())


def _find_top_terms(documents: Documents, rows: np.ndarray, cluster_indices: np.ndarray) -> list[str]:
    """Return the terms with the highest total weight in each cluster, from the whole vocabulary."""
    cells = (cluster_indices.astype(np.int32), rows.astype(np.int32))
    totals = csr_matrix((np.ones(len(rows)), cells), (cluster_indices.max() + 1, len(documents))) @ documents.weights
    term_lists = []
    for start, end in pairwise(totals.indptr):
        columns, weights = totals.indices[start:end], totals.data[start:end].round(10)
        if len(weights) > _TOP_TERM_COUNT:
            is_top = weights >= np.partition(weights, -_TOP_TERM_COUNT)[-_TOP_TERM_COUNT]
            columns, weights = columns[is_top], weights[is_top]
        top_columns = columns[np.lexsort((columns, -weights))[:_TOP_TERM_COUNT]]
        term_lists.append(", ".join(documents.vocabulary[column] for column in top_columns.tolist()))
    return term_lists


def _build_input_section(
    plan: Plan, input_: Input, views: list[CaseView], heat_maps: list[HeatMap], is_first: bool
) -> Section:
    blocks: list[Block] = []
    if heat_maps:
        preview_size = len(heat_maps[0].values)
        scope = "all the documents" if preview_size == input_.documents else f"a random {preview_size} of the documents"
        caption = f"The matrix among {scope}. Darker is closer, by rank within each map."
        caption += (
            " Rows and columns are ordered by cluster, and a square outlines each."
            if any(heat_map.groups for heat_map in heat_maps)
            else ""
        )
        blocks.append(FigureBlock(f"matrix-{input_.name}", caption, heat_maps, on_page=is_first))
    blocks += [
        Section(f"Clusters of {view.format_title(plan)}", [], _build_cluster_tables(view), is_open=len(views) == 1)
        for view in views
        if view.clusters
    ]
    is_empty = not any(view.clusters for view in views) and not (heat_maps and is_first)
    corpus = f"{input_.corpus}, " if len(plan.corpora) > 1 else ""
    title = f"{input_.name}: {corpus}{input_.text} ({format_count(input_.documents, 'document')})"
    return Section(title, ["There are no clusters to show."] if is_empty else [], blocks, is_first)


def _count_classes(clusters: list[Cluster]) -> list[tuple[str, list[int]]]:
    """Count each class's documents per cluster. Classes beyond the _MAX_CLASSES largest share one row."""
    totals: Counter[str] = sum((cluster.classes for cluster in clusters), Counter())
    names = sorted(name for name, _ in totals.most_common(_MAX_CLASSES))
    counts = [(name, [cluster.classes.get(name, 0) for cluster in clusters]) for name in names]
    if len(names) < len(totals):
        counts.append(
            (
                _OTHER_CLASSES,
                [cluster.size - sum(cluster.classes.get(name, 0) for name in names) for cluster in clusters],
            )
        )
    return counts


def _build_cluster_tables(view: CaseView) -> list[Block]:
    largest = sorted(view.clusters, key=lambda cluster: -cluster.size)[:_MAX_CLUSTERS]
    clusters = sorted(largest, key=lambda cluster: cluster.number)
    note = (
        f"These are the {len(clusters)} largest of {len(view.clusters):,} clusters."
        if len(largest) < len(view.clusters)
        else ""
    )
    summaries = [cluster.to_row() for cluster in clusters]
    tables: list[Block] = [
        TableBlock(None, "Clusters", list(summaries[0]), [[*summary.values()] for summary in summaries], note)
    ]
    if counts := _count_classes(clusters):
        columns = ["Class", *(str(cluster.name) for cluster in clusters)]
        rows: list[list[Cell]] = [[name, *row] for name, row in counts]
        bold_cells = {(row, column) for column, row in enumerate(np.argmax([row for _, row in counts], 0).tolist(), 1)}
        tables.append(TableBlock(None, "Documents by class and cluster", columns, rows, note, bold=bold_cells))
    return tables


def _build_export_tables(plan: Plan, views: list[CaseView]) -> list[Block]:
    """Export the clusters of all cases as two tables, instead of hundreds of files."""
    factors = list(dict.fromkeys(["measure", *plan.varying_factors]))
    keyed_clusters: list[tuple[list[Cell], Cluster]] = []
    for view in views:
        seed = None if view.seed is None else str(view.seed)
        key: list[Cell] = [view.case.input.text, *map(get_level_names(view.case).get, factors), seed]
        keyed_clusters += [(key, cluster) for cluster in view.clusters]
    if not keyed_clusters:
        return []
    columns = [capitalize_first(plan.input_noun[0]), *get_factor_headings(factors), "Seed"]
    summaries = [cluster.to_row() for _, cluster in keyed_clusters]
    summary_columns = list(dict.fromkeys(chain(*summaries)))
    rows = [
        [*key, *map(summary.get, summary_columns)] for (key, _), summary in zip(keyed_clusters, summaries, strict=True)
    ]
    tables: list[Block] = [
        TableBlock("clusters", "The clusters of each case's first run", columns + summary_columns, rows, on_page=False)
    ]
    if rows := [[*key, cluster.name, *count] for key, cluster in keyed_clusters for count in cluster.classes.items()]:
        caption, columns = "Their documents by class and cluster", [*columns, "Cluster", "Class", "Documents"]
        tables.append(TableBlock("classes-by-cluster", caption, columns, rows, on_page=False))
    return tables
