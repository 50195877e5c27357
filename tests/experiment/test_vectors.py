"""Experiments on user-supplied vectors and given files."""

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array, save_npz

import wekabridge as wb

RNG = np.random.default_rng(0)
Y = RNG.choice(["ant", "bee", "cat"], 60).tolist()
X = RNG.normal(size=(60, 6)) + 4 * (np.array(Y)[:, None] == ["ant", "bee", "cat"] * 2)
IDS = [f"doc{row}" for row in range(60)]
SMALL_SETTINGS = {"samples": 2, "sample_size": 30, "seeds": 2, "engine": "fast", "measures": ["cosine", "euclidean"]}


@pytest.fixture(scope="module")
def expected():
    return wb.run(wb.Vectors(X, labels=Y, ids=IDS), arff=True, **SMALL_SETTINGS)


def test_matrix_equals_pairwise_of_sampled_vectors(expected):
    members = expected.documents("s02")
    rows = [IDS.index(name) for name in members["id"]]
    assert members["label"].to_list() == [Y[row] for row in rows]
    matrix = wb.read_arff(expected.folder / "arff/s02-cosine.arff").to_numpy()
    assert np.array_equal(matrix, wb.pairwise(X[rows], measure="cosine"))
    assert expected.runs["weighting"].null_count() == 8 and expected.runs["nmi"].max() > 0.9


@pytest.mark.slow
@pytest.mark.parametrize("name", ["v.npy", "v.npz", "v.csv", "v.arff"])
def test_all_file_formats_give_equal_runs(cli, tmp_path, expected, name):
    table = pl.DataFrame({"id": IDS, **{f"x{index}": column for index, column in enumerate(X.T)}, "label": Y})
    np.save(tmp_path / "v.npy", X)
    save_npz(tmp_path / "v.npz", csr_array(X))
    table.write_csv(tmp_path / "v.csv")
    wb.convert(tmp_path / "v.csv", tmp_path / "v.arff")
    (tmp_path / "labels.txt").write_text("\n".join(Y))
    labels = ["--labels", "labels.txt"] if ".np" in name else []
    options = ["--samples", 2, "--sample-size", 30, "--seeds", 2, "--engine", "fast", "--measures", "cosine,euclidean"]
    cli("run", name, *labels, *options, "--no-report", cwd=tmp_path)
    assert wb.Results(tmp_path / "v-results").runs.drop("corpus").equals(expected.runs.drop("corpus"))


@pytest.mark.slow
@pytest.mark.parametrize("to_matrix", [np.asarray, csr_array])
def test_experiment_resumes_from_stored_vectors(tmp_path, expected, to_matrix):
    wb.run(
        wb.Vectors(to_matrix(X), labels=dict(zip(IDS[::-1], Y[::-1], strict=True)), ids=IDS),
        out=tmp_path,
        shard="1/2",
        **SMALL_SETTINGS,
    )
    assert wb.run(out=tmp_path).runs.equals(expected.runs)


def test_texts_and_their_vectors_share_samples_in_one_sweep():
    documents = wb.prepare("sample", "tf")
    corpora = {"texts": "sample", "counts": wb.Vectors(documents.weights, documents.labels)}
    runs = wb.run(corpora, weighting=["tf", "tfidf"], **SMALL_SETTINGS).runs
    assert runs.filter(corpus="counts")["nmi"].equals(runs.filter(corpus="texts", weighting="tf")["nmi"])
    assert len(runs) == 3 * 8


def test_zero_and_unlabelled_rows_are_excluded_with_warnings():
    with pytest.warns(wb.LeftOutWarning) as caught:
        vectors = wb.Vectors([[0, 0], [1, 2], [2, 1], [3, 3]], ["a", "a", None, "b"])
    assert (vectors.ids, vectors.labels, len(caught)) == (["2", "4"], ["a", "b"], 2)


@pytest.mark.parametrize(
    ("call", "error_type", "expected"),
    [
        (lambda: wb.Vectors(X, Y[1:]), wb.WekabridgeError, {"match": "60.*59|59.*60"}),
        (lambda: wb.Vectors(X[0]), wb.InputError, {"parameter": "X", "match": r"\(6,\)"}),
        (lambda: wb.Vectors([[1, 2], [1]]), wb.InputError, {"parameter": "X", "match": "length"}),
        (lambda: wb.Vectors([[1, 2], [1, np.nan]]), wb.InputError, {"parameter": "X", "match": "Vector 2"}),
        (lambda: wb.Vectors(X, ids="aa"), wb.WekabridgeError, {"match": "ids"}),
        (lambda: wb.run(wb.Vectors(X, Y), queries=3), wb.ParameterError, {"parameter": "queries"}),
        (lambda: wb.Vectors(X, match_by="id"), wb.WekabridgeError, {"match": "`labels`"}),
        (
            lambda: wb.run(wb.Vectors(X, Y), n_clusters=61, engine="fast"),
            wb.ParameterError,
            {"parameter": "n_clusters", "match": "60 documents"},
        ),
        (lambda: wb.run(wb.Vectors(X, Y), method="given", engine="fast"), wb.ParameterError, {"parameter": "method"}),
        (lambda: wb.run(wb.Vectors(X, Y), weighting="tf"), wb.ParameterError, {"parameter": "weighting"}),
    ],
)
def test_invalid_vectors_and_settings_are_rejected(raises, call, error_type, expected):
    with raises(error_type, **expected):
        call()


def test_table_with_text_columns_is_not_read_as_vectors(tmp_path):
    rows = [f"the title {n},a summary of {n} things,{1990 + n},{n / 2},{'ab'[n % 2]}" for n in range(30)]
    (tmp_path / "films.csv").write_text("\n".join(["title,summary,year,rating,label", *rows]))
    with pytest.raises(wb.WekabridgeError, match="text_column"):
        wb.run(tmp_path / "films.csv")


def test_given_files_each_use_their_class_count_as_n(cli, tmp_path):
    wb.write_arff(tmp_path / "three.arff", X, labels=Y)
    wb.write_arff(tmp_path / "two.arff", X[:, :2], labels=["ant" if label == "ant" else "other" for label in Y])
    options = ["--method", "given", "--seeds", 2, "--engine", "fast", "--no-report"]
    stdout = cli("run", "three.arff", "two.arff", *options, cwd=tmp_path).stdout
    runs = wb.Results(tmp_path / "three-results").runs
    assert runs["n_clusters"].to_list() == [3, 3, 2, 2] and "three.arff" in stdout and "two.arff" in stdout
    assert runs["nmi"][2:].equals(wb.cluster(tmp_path / "two.arff", seeds=2, engine="fast").runs["nmi"])


def test_npy_labels_load_and_text_options_are_rejected_for_arrays(cli, tmp_path):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    assert wb.Vectors(tmp_path / "X.npy", tmp_path / "y.npy").labels == Y
    result = cli("run", tmp_path / "X.npy", "--text-column", "body", "--out", tmp_path / "out", fails=True)
    assert isinstance(result.error, wb.ParameterError) and "vectors" in result.stderr


def test_error_names_invalid_cell_in_numeric_table(tmp_path):
    rows = [f"{a:.2f},{b:.2f},{c:.2f}" for a, b, c in X[:, :3]]
    (tmp_path / "X.csv").write_text("\n".join(["a,b,c", "(1.50),1,2", *rows]))
    with pytest.raises(wb.WekabridgeError, match=r"\(1\.50\)"):
        wb.run(tmp_path / "X.csv", **SMALL_SETTINGS)


def test_incomplete_overview_shows_sample_counts():
    opposite_vectors = wb.Vectors(np.vstack([X[:10], -X[:1]]), Y[:11])
    with pytest.raises(wb.ConditionError, match="shuffled") as failure:
        wb.run(opposite_vectors, **SMALL_SETTINGS | {"measures": ["cosine", "ts-ss"], "samples": 8, "sample_size": 8})
    finished_count = failure.value.results.runs.filter(measure="ts-ss")["input"].n_unique()
    assert 0 < finished_count < 8 and failure.value.results.build_overview()[1][-1] == [
        "samples averaged",
        8,
        finished_count,
    ]


def test_symmetry_check_tolerates_float32_rounding():
    def compute_dot(A, B):
        return np.abs(A.astype(np.float32) @ B.T.astype(np.float32)) * (1 + 1e-7 * np.tri(len(A), len(B)))

    results = wb.run(
        wb.Vectors(X, Y), **SMALL_SETTINGS | {"measures": wb.Measure("dot", compute_dot, is_similarity=True)}, arff=True
    )
    matrix = wb.read_arff(results.folder / "arff/s01-own1.arff").matrix
    assert np.array_equal(matrix, matrix.T)


def test_batch_reports_nominal_arff_with_string_attribute_as_ambiguous(raises, tmp_path):
    header = "".join(f"@attribute {name} {{y,n}}\n" for name in ("hair", "eggs", "class"))
    rows = "ant,n,y,y\nbat,y,n,n\ncow,y,n,n\nhen,n,y,y\n"
    (tmp_path / "zoo").mkdir()
    (tmp_path / "zoo/zoo.arff").write_text(f"@relation zoo\n@attribute name string\n{header}@data\n{rows}")
    with raises(wb.AmbiguityError, answers=[("method", "given"), ("method", "matrix")]):
        wb.write_batch(tmp_path / "zoo/zoo.arff", out=tmp_path / "batch")
    assert wb.run(tmp_path / "zoo", method="given", seeds=1, engine="fast").runs["purity"].to_list() == [1]
