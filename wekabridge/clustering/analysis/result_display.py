"""The text and tables that describe a `Scored`, in a terminal or a notebook."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from wekabridge.presentation.display import DisplayBlock, build_frame_table, build_table
from wekabridge.utils.errors import select_wording
from wekabridge.utils.messages import format_count

if TYPE_CHECKING:
    import wekabridge as wb

_MAX_FEATURES, _MAX_CLUSTERS = 40, 20  # A larger table of centroids does not fit a screen.


def iter_blocks(scored: "wb.Scored") -> Iterator[DisplayBlock]:
    if scored.fit:
        yield _build_best_runs(scored)
        if scored.fit.data.vectors:
            yield from _iter_topics(scored)
        else:
            yield from _iter_clusters(scored, len(scored.fit.space.features.attributes))
        if scored.labels is not None and len(scored.sizes()) <= _MAX_CLUSTERS:
            yield build_frame_table(scored.table(), "Classes to clusters in the chosen run")
    if scored.labels is not None:
        yield _build_summary(scored)


def _build_best_runs(scored: "wb.Scored") -> DisplayBlock:
    best_runs = scored.best_runs
    is_density_based = "bic" in best_runs.columns
    criteria = ("log_likelihood", "bic") if is_density_based else ("squared_error", "modularity")
    candidates = ("n_clusters", "seed", "clusters", "unclustered", *criteria, "silhouette", "purity", "nmi")
    columns = [name for name in candidates if name in best_runs.columns]
    rows = [
        (*row, "chosen" if index == scored.chosen else "") for index, *row in best_runs.select("index", *columns).rows()
    ]
    criterion = "highest log-likelihood" if is_density_based else "lowest squared error"
    title = f"The {criterion} for each number of clusters, out of {format_count(len(scored.run_ids), 'run')}"
    return build_table([*columns, ""], rows, title=title)


def _iter_topics(scored: "wb.Scored") -> Iterator[str]:
    for name, size, share, words, ids, excerpts in scored.topics().rows():
        lines = [f"{name}: {format_count(size, 'document')} ({share:.1%})", f"Typical words: {', '.join(words)}"]
        documents = (
            f"  {key}: {excerpt}" if excerpt else f"  {key}" for key, excerpt in zip(ids, excerpts, strict=True)
        )
        yield ("\n  ".join([*lines, "Typical documents:", *documents]) + "\n")


def _iter_clusters(scored: "wb.Scored", feature_count: int) -> Iterator[DisplayBlock]:
    sizes = scored.sizes()
    shares = [f"{share:.1%}" for share in sizes["share"]]
    if feature_count > _MAX_FEATURES or len(sizes) > _MAX_CLUSTERS:
        top_features = dict(scored.top_features().rows())
        rows: list[tuple[object, ...]] = [
            (name, size, share, ", ".join(top_features.get(name, ())))
            for (name, size, _), share in zip(sizes.rows(), shares, strict=True)
        ]
        yield build_table([*sizes.columns, "stands out by"], rows, title="The chosen run's clusters")
        yield select_wording(shell="--centroids FILE writes", python=".centroids() returns") + " every centroid.\n"
    else:
        centroids = scored.centroids().drop("cluster")
        rows = [(column.name, *column, *[None] * (len(sizes) - len(column))) for column in centroids]
        title = "The chosen run's clusters, with their centroids"
        yield build_table(
            ["", *sizes["cluster"]], [("(rows)", *sizes["rows"]), ("(share)", *shares), *rows], title=title
        )


def _build_summary(scored: "wb.Scored") -> DisplayBlock:
    runs, summary = scored.runs, scored.summary.drop("chance_min", "chance_deviation")
    if "n_clusters" in summary.columns:
        count = runs["n_clusters"][scored.chosen]
        runs, summary = runs.filter(n_clusters=count), summary.filter(n_clusters=count).drop("n_clusters")
    cluster_range = " to ".join(dict.fromkeys(map(str, (runs["clusters"].min(), runs["clusters"].max()))))
    shape = f"{format_count(len(runs), scored.run_id_column)}, {runs['documents'][0]:,} rows, {cluster_range} clusters"
    return build_frame_table(summary, f"Scores against the classes: {shape}")
