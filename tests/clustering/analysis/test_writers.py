import json

import polars as pl
import pytest

import wekabridge as wb

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.LeftOutWarning")


@pytest.mark.weka
def test_score_reads_cluster_output(cli, points_arff, tmp_path):
    scored = wb.cluster(points_arff, 3, seeds=1, out=tmp_path / "out.arff")
    assert scored.summary.to_dicts() == json.loads(cli("score", tmp_path / "out.arff", "--json").stdout)["summary"]
    assert "cluster3" in cli("score", tmp_path / "out.arff", "--class", "KIND", "--table").stdout


def test_every_run_writes_one_column_per_seed(points_frame, points_arff, tmp_path):
    scored = wb.cluster(points_arff, seeds="4-5", engine="fast", out=tmp_path / "out.csv", every_run=True)
    frame = pl.read_csv(tmp_path / "out.csv")
    assert frame["ID"][1] == 1000 and frame["kind"].to_list() == points_frame["kind"].to_list()
    assert frame["cluster_seed5"].to_list() == [f"cluster{number + 1}" for number in scored.assignments[1]]


def test_command_writes_chosen_run(cli, blobs_csv, tmp_path):
    outputs = "--out", "out.csv", "--centroids", "centroids.csv", "--plot", "plot.svg"
    result = cli("cluster", blobs_csv, "-N", "2-4", "--seeds", 3, "--engine", "fast", "--json", *outputs, cwd=tmp_path)
    output = json.loads(result.stdout)
    assert (output["chosen"]["n_clusters"], output["chosen"]["purity"]) == (3, 1)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert [line.rpartition(",")[0] for line in lines] == blobs_csv.read_text().splitlines()
    assert wb.score(tmp_path / "out.csv").table().to_dicts() == output["classes_to_clusters"]
    assert pl.read_csv(tmp_path / "centroids.csv").to_dicts() == output["centroids"]
    assert (tmp_path / "plot.svg").read_text().count("<svg") == 1


@pytest.mark.parametrize(
    ("cells", "expected"), [("1,234 -2,5 8", [1.234, -2.5, 8]), ("1.250 2 1.000.000", [1250, 2, 1e6])]
)
def test_output_preserves_values_with_decimal_commas(tmp_path, cells, expected):
    (tmp_path / "in.csv").write_text("a;b\n" + "".join(f"{cell};{row}\n" for row, cell in enumerate(cells.split())))
    first = wb.cluster(tmp_path / "in.csv", 2, seeds=1, engine="fast", out=tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv", separator=";", decimal_comma=True)["a"].to_list() == expected
    second = wb.cluster(path=tmp_path / "out.csv", n_clusters=2, seeds=1, engine="fast")
    assert second.centroids().equals(first.centroids())


def test_existing_cluster_column_is_renamed(blobs_csv, tmp_path):
    first = wb.cluster(blobs_csv, 2, seeds=1, engine="fast", out=tmp_path / "a.csv")
    with pytest.warns(wb.ChangedWarning, match="'cluster_'"):
        second = wb.cluster(tmp_path / "a.csv", 3, seeds=1, engine="fast", out=tmp_path / "b.csv")
    assert second.centroids().columns == ["cluster", "x", "y"]
    assert (wb.score(tmp_path / "b.csv").clusters == second.clusters).all()
    assert (wb.score(tmp_path / "b.csv", cluster_column="cluster_").clusters == first.clusters).all()


@pytest.mark.weka
def test_model_of_exported_vectors_accepts_texts(tmp_path):
    wb.export("sample", tmp_path / "vectors.arff", "vectors")
    scored = wb.cluster(tmp_path / "vectors.arff", seeds=2, save=tmp_path / "kmeans.model")
    expected = [f"cluster{number + 1}" for number in scored.clusters]
    assert wb.predict(tmp_path / "kmeans.model", "sample")["cluster"].to_list() == expected


@pytest.mark.weka
def test_weka_command_line_loads_model(run_weka, blobs_csv, tmp_path):
    data_path, model_path = tmp_path / "data.arff", tmp_path / "kmeans.model"
    wb.convert(blobs_csv, data_path)
    scored = wb.cluster(data_path, "2-4", seeds=3, engine="fast", save=model_path)
    output = run_weka("weka.clusterers.SimpleKMeans", "-l", model_path, "-T", data_path, "-p", 0)
    assert [int(line.split()[1]) for line in output.strip().splitlines()] == scored.clusters.tolist()
