import pytest

import wekabridge as wb


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    """Shared by all tests; copy the directory before modifying it."""
    return wb.run("sample", queries=8, seeds=5, engine="fast", out=tmp_path_factory.mktemp("report") / "results")


@pytest.fixture(scope="session")
def markup_labels():
    return [
        '<img src="x.png" onerror="document.title=1"></table><script>document.title=1</script>',
        r"[1] \input{x} $\nosuch$ 50% a_b & c #1 ~^|",
        "=SUM(1,2)",
        "*bold* [link](x) `code` | -- \"quoted\", 'too'",
    ]


@pytest.fixture(scope="session")
def markup_results(tmp_path_factory, markup_labels):
    """Results whose class and measure names contain HTML, LaTeX, Markdown and spreadsheet formulas."""
    import polars as pl

    corpus = wb.load_corpus("sample")
    label_map = dict(zip(sorted(set(corpus.labels)), markup_labels, strict=True))
    frame = pl.DataFrame({"text": corpus.texts, "label": [label_map[label] for label in corpus.labels]})
    custom_measure = wb.Measure(r"=<i>$\nosuch$</i>", lambda a, b: abs(a - b).max(), is_similarity=False)
    output_directory = tmp_path_factory.mktemp("awkward") / "results"
    return wb.run(frame, measures=["cosine", custom_measure], queries=2, seeds=2, engine="fast", out=output_directory)
