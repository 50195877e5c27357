"""SimpleKMeans assigns cluster 0 to a row at distance Integer.MAX_VALUE or more from every centroid."""

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.estimators import SimpleKMeans

INCOMES = np.array([[0.5, 20, 41, 1e6, 1_000_300, 1.1e6, 5e6, 5_300_002, 5.1e6]]).T
EUCLIDEAN, MANHATTAN = (f'-A "weka.core.{name}Distance -D"' for name in ("Euclidean", "Manhattan"))
FILTERED = "FilteredClusterer -F {} -W weka.clusterers.SimpleKMeans -- " + EUCLIDEAN
ENGINES = ["bridge", "command", "fast"]


@pytest.mark.weka
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(
    ("distance", "scale", "limit"), [("euclidean", 1, "46,341"), ("manhattan", 1e4, "2,147,483,647")]
)
def test_every_engine_rejects_data_beyond_limit(engine, distance, scale, limit):
    with pytest.raises(wb.InputError, match=limit):
        wb.kmeans(INCOMES * scale, 3, 1, engine, distance=distance, normalise=False)
    clusterer = f"SimpleKMeans {EUCLIDEAN if distance == 'euclidean' else MANHATTAN}"
    with pytest.raises(wb.InputError, match=limit):
        wb.cluster(INCOMES * scale, 3, seeds=1, engine=engine, clusterer=clusterer)


@pytest.mark.weka
@pytest.mark.parametrize("engine", ["bridge", "fast"])
def test_limit_applies_to_all_columns_together(engine):
    rows = np.array([[0, 0], [1, 1], [32_767, 32_767.0]])
    clusters = wb.kmeans(rows, 2, 5, engine, normalise=False).assignments
    assert ((clusters[:, 0] == clusters[:, 1]) & (clusters[:, 0] != clusters[:, 2])).all()
    with pytest.raises(wb.InputError, match="46,341"):
        wb.kmeans(rows * 1.001, 2, 5, engine, normalise=False)


@pytest.mark.weka
@pytest.mark.parametrize("engine", ENGINES)
def test_limit_applies_to_imputed_values(engine):
    rows = [[1e10], [1e10 + 1], [1e10 + 5], [np.nan]]  # With these weights, WEKA imputes 0 instead of the mean.
    with pytest.raises(wb.InputError, match="46,341"):
        wb.kmeans(rows, 2, 1, engine, normalise=False, weights=[1e-8] * 4)
    assert wb.kmeans(rows, 2, 1, engine, normalise=False).assignments.shape == (1, 4)


@pytest.mark.weka
@pytest.mark.parametrize(("options", "scale"), [(EUCLIDEAN, 1 / 116), (MANHATTAN, 400)])
def test_engines_agree_just_below_limit(options, scale):
    bridge, fast = (
        wb.cluster(INCOMES * scale, 3, seeds=10, engine=engine, clusterer=f"SimpleKMeans {options}")
        for engine in ("bridge", "fast")
    )
    assert bridge.runs["squared_error"].to_list() == pytest.approx(fast.runs["squared_error"].to_list())
    assert bridge.chosen == fast.chosen
    assert bridge.sizes()["rows"].to_list() == [3, 3, 3]


@pytest.mark.weka
@pytest.mark.parametrize(
    ("clusterer", "scale"),
    [
        (f"MakeDensityBasedClusterer -W weka.clusterers.SimpleKMeans -- {EUCLIDEAN}", 1),
        (FILTERED.format('"weka.filters.unsupervised.attribute.Normalize -S 1e6"'), 1e-6),
    ],
)
def test_nested_kmeans_is_rejected(clusterer, scale):
    with pytest.raises(wb.InputError, match="46,341"):
        wb.cluster(INCOMES * scale, 3, seeds=1, clusterer=clusterer)


@pytest.mark.weka
def test_filter_that_scales_data_down_is_accepted():
    scored = wb.cluster(
        INCOMES, 3, seeds=10, clusterer=FILTERED.format("weka.filters.unsupervised.attribute.Standardize")
    )
    assert scored.sizes()["rows"].to_list() == [3, 3, 3]


@pytest.mark.weka
@pytest.mark.parametrize(("function", "engine"), [(wb.run, "bridge"), (wb.run, "fast"), (wb.write_batch, "command")])
def test_experiments_reject_data_beyond_limit(tmp_path, function, engine):
    source, output_directory = tmp_path / "incomes.arff", tmp_path / "out"
    rows = [f"{value},{'abc'[index // 3]}" for index, value in enumerate(INCOMES[:, 0])]
    source.write_text("\n".join(["@relation r", "@attribute x numeric", "@attribute class {a,b,c}", "@data", *rows]))
    with pytest.raises(wb.InputError, match="46,341"):
        function(
            source, out=output_directory, method="given", clusterers=f"SimpleKMeans {EUCLIDEAN}", seeds=2, engine=engine
        )
    assert not (output_directory / "run.sh").exists()


def test_estimator_rejects_training_data_and_assigns_distant_rows():
    with pytest.raises(wb.InputError, match="46,341"):
        SimpleKMeans(3, normalise=False).fit(INCOMES)
    model = SimpleKMeans(2).fit([[0], [1], [9], [10]])
    assert model.predict([[-1e7], [1e7]]).tolist() == model.labels_[[0, -1]].tolist()


@pytest.mark.weka
@pytest.mark.parametrize(
    "clusterer",
    ["SimpleKMeans", f"SimpleKMeans {MANHATTAN}", FILTERED.format("weka.filters.unsupervised.attribute.Center")],
)
def test_saved_model_assigns_distant_rows_to_nearest_centroid(tmp_path, clusterer):
    train, new, model = tmp_path / "train.csv", tmp_path / "new.csv", tmp_path / "m.model"
    train.write_text("id,x,y\na,0,0\nb,1,1\nc,9,9\nd,10,10\n")
    new.write_text("id,x,y\ne,-1e10,0\nf,1e10,0\ng,-1e10,?\nh,1e10,?\n")
    clusters = wb.cluster(train, 2, seeds=3, clusterer=clusterer, save=model, ignore=["id"]).clusters
    assert wb.predict(model, new)["cluster"].to_list() == [f"cluster{clusters[index] + 1}" for index in (0, -1, 0, -1)]
