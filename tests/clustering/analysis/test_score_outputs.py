import numpy as np
import pytest

import wekabridge as wb
from wekabridge.java.command import ADD_CLUSTER

pytestmark = pytest.mark.filterwarnings("ignore::wekabridge.LeftOutWarning")

LABELS = ["a?", "50% {x}", "it's"] * 15  # the classes of `points_frame`


@pytest.mark.weka
@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("labels.txt", "\n".join(LABELS), "utf-8"),
        ("labels.txt", "\r\n".join(["Label", *LABELS, "", ""]), "utf-16"),
        ("labels.csv", "\n".join(LABELS), "utf-8-sig"),
        ("labels.txt", "\r".join(LABELS), "utf-8"),
        ("labels.csv", "\r".join(["label", *LABELS]), "utf-8"),
        (
            "labels.csv",
            "\n".join(["Id; CLASS", *(f"{row * 1000};{label} " for row, label in enumerate(LABELS))]),
            "cp1252",
        ),
    ],
    ids=["lf", "utf-16", "bom", "cr", "cr-with-header", "with-ids"],
)
def test_label_file_variants_give_equal_scores(kmeans_outputs, tmp_path, name, text, encoding):
    (tmp_path / name).write_bytes(text.encode(encoding))
    assert wb.score(kmeans_outputs, labels=tmp_path / name).runs.equals(wb.score(kmeans_outputs).runs)


def test_explorer_output_is_scored(tmp_path):
    header = (
        "@relation r\n@attribute Instance_number numeric\n@attribute c {a,b}\n@attribute Cluster {cluster0,cluster1}"
    )
    (tmp_path / "saved").write_text(f"{header}\n@data\n0,a,cluster0\n1,b,cluster1\n2,a,cluster1\n3,?,cluster1\n")
    scored = wb.score(tmp_path / "saved")
    assert scored.runs["purity"][0] == pytest.approx(2 / 3)
    assert scored.table().to_dict(as_series=False) == {"class": ["a", "b"], "cluster0": [1, 0], "cluster1": [1, 1]}


@pytest.mark.weka
def test_truncated_output_is_rejected(kmeans_outputs, tmp_path):
    content, truncated_path = kmeans_outputs[0].read_bytes().rstrip(), tmp_path / "truncated.arff"
    for size in [*range(0, len(content), 197), content.rindex(b"\n") + 1, len(content) - 1]:
        truncated_path.write_bytes(content[:size])
        for options in (
            {"outputs": truncated_path, "labels": LABELS},
            {"outputs": [kmeans_outputs[1], truncated_path]},
            {"outputs": truncated_path, "rows": 45},
        ):
            with pytest.raises(wb.WekabridgeError):
                wb.score(**options)


def test_cluster_numbers_are_scored():
    for clusters in ([0, 0, 1, -1], np.array([0, 0, 1, -1]), np.array([[0, 0, 1, -1]] * 2)):
        assert wb.score(clusters, labels=list("abbb")).table().rows() == [("a", 1, 0, 0), ("b", 1, 1, 1)]


def test_file_without_cluster_column_is_rejected(raises, points_arff):
    with raises(wb.InputError, parameter="cluster_column"):
        wb.score(points_arff)


@pytest.mark.weka
def test_class_leakage_is_rejected(raises, run_weka, blobs, tmp_path):
    wb.write_arff(tmp_path / "data.arff", blobs[:, :1].round(3), labels=["a", "b"] * 30)
    command = ADD_CLUSTER, "-W", "weka.clusterers.SimpleKMeans -S 3", "-i", tmp_path / "data.arff"
    run_weka(*command, "-o", tmp_path / "with_class.arff")
    run_weka(*command, "-c", "last", "-o", tmp_path / "without_class.arff")
    assert wb.score(tmp_path / "without_class.arff").runs["purity"][0] < 0.6
    with raises(wb.InputError, parameter="allow_seen_class"):
        wb.score(tmp_path / "with_class.arff")
    assert wb.score(tmp_path / "with_class.arff", allow_seen_class=True).runs["purity"][0] == 1
