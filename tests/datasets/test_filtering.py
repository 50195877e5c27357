import shlex

import numpy as np
import pytest

import wekabridge as wb

pytestmark = pytest.mark.weka

DISCRETIZE = "supervised.attribute.Discretize"


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    random = np.random.default_rng(0)
    rows = [
        f"{index + 1},{random.normal(3 * (index % 2))!r},{random.random() * 1e-9!r},{'ab'[index % 3 % 2]},{index % 2}"
        for index in range(40)
    ]
    (tmp_path / "data.csv").write_text("\n".join(["id,x,tiny,soil,class", *rows]))
    (tmp_path / "new.csv").write_text("soil,x,tiny,id\na,-1,1e-10,41\nb,9,2e-10,42\n")
    wb.convert("data.csv", "plain.arff", drop="id", class_attribute="class")


def assert_tables_equal(actual, expected):
    assert actual.attributes == expected.attributes
    np.testing.assert_array_equal(actual.to_numpy(), expected.to_numpy())
    np.testing.assert_array_equal(actual.weights, expected.weights)


@pytest.mark.parametrize(
    "specification",
    [DISCRETIZE, "unsupervised.attribute.PrincipalComponents -R 0.9", "supervised.instance.Resample -Z 50"],
)
def test_filtered_file_equals_wekas_command_line(run_java, specification):
    arguments = shlex.split(f"weka.filters.{specification} -i plain.arff -o expected.arff -c last -decimal 340")
    run_java(*arguments)
    wb.convert("plain.arff", "actual.arff", filters=specification)
    assert_tables_equal(wb.read_arff("actual.arff"), wb.read_arff("expected.arff"))


def test_like_applies_the_filter_of_the_training_data(run_java, raises):
    wb.convert("new.csv", "new.arff", like="plain.arff", drop="id")
    run_java(*f"weka.filters.{DISCRETIZE} -b -i plain.arff -o a.arff -r new.arff -s b.arff -c last".split())
    table = wb.convert("new.csv", "actual.arff", like="data.csv", filters=DISCRETIZE)
    assert table.column("id") == [41, 42]
    assert_tables_equal(table.drop("id"), wb.read_arff("b.arff"))
    assert table.attributes == wb.convert("data.csv", "training.arff", filters=DISCRETIZE).attributes
    with raises(wb.ParameterError, parameter="like"):
        wb.convert("new.csv", "actual.arff", like="training.arff", filters=DISCRETIZE)


def test_like_is_read_with_the_same_column_options(tmp_path):
    (tmp_path / "training.csv").write_text("x,zone,note,w,class\n0,1,p,1,a\n10,2,q,3,b\n-999,3,p,1,a\n")
    (tmp_path / "test.csv").write_text("x,zone,note,w,class\n5,2,p,2,a\n-999,1,q,1,b\n")
    options = {"missing": "-999", "nominal": "zone", "drop": "note", "weight_column": "w"}
    options["filters"] = ["ReplaceMissingValues", "Normalize"]
    table = wb.convert("test.csv", "b.arff", like="training.csv", **options)
    assert table.attributes == wb.convert("training.csv", "a.arff", **options).attributes
    assert (table.column("x"), table.weights.tolist()) == ([0.5, 0.75], [2, 1])


def test_label_index_needs_a_label_order(tmp_path, raises):
    (tmp_path / "sizes.csv").write_text("x,size\n" + "1,small\n2,large\n" * 3)
    specification = "RemoveWithValues -C 2 -L 1"
    with raises(wb.AmbiguityError, parameter="label_order"):
        wb.convert("sizes.csv", "out.arff", filters=specification)
    with raises(wb.AmbiguityError, parameter="label_order"):
        wb.cluster("sizes.csv", 2, filters="MakeIndicator -V 1", class_attribute="none")
    assert wb.convert("sizes.csv", "out.arff", filters=specification, label_order="appearance").column("x") == [2] * 3


def test_classifier_asks_about_positions_in_an_expression(raises):
    with raises(wb.AmbiguityError, parameter="keep"):
        wb.train("data.csv", "J48", filters="AddExpression -E a2*2")


def test_every_digit_and_the_ids_are_kept(cli):
    cli("convert", "data.csv", "out.csv", "--filter", "ReplaceMissingValues", "--filter", "AllFilter")
    assert_tables_equal(wb.convert("out.csv", "a.arff"), wb.convert("data.csv", "b.arff"))


def test_ids_are_no_features():
    table = wb.convert("data.csv", "out.arff", filters="PrincipalComponents")
    assert table.column("id") == list(range(1, 41))
    assert_tables_equal(table.drop("id"), wb.convert("plain.arff", "out.arff", filters="PrincipalComponents"))


def test_ids_follow_their_rows():
    original = wb.convert("data.csv", "out.arff")
    with pytest.warns(wb.WekabridgeWarning, match="'id'"):
        table = wb.convert("data.csv", "out.arff", filters=["Randomize", "RemovePercentage -P 50"])
    assert len(table) == 20
    assert table.column("x") == [original.column("x")[int(row_id) - 1] for row_id in table.column("id")]


def test_rescaled_dates_become_numbers_and_imputed_ones_stay_dates(tmp_path):
    (tmp_path / "days.csv").write_text("day,x\n2024-01-01,5\n2024-01-02,7\n,1\n2024-01-05,2\n")
    with pytest.warns(wb.ChangedWarning, match="'day'"):
        wb.convert("days.csv", "out.arff", filters="Normalize")
    assert wb.read_arff("out.arff").column("day") == [0, 0.25, None, 1]
    wb.convert("days.csv", "out.arff", filters="ReplaceMissingValues")
    assert [date.day for date in wb.read_arff("out.arff").column("day")] == [1, 2, 2, 5]


def test_keep_passes_the_ids_to_the_filter():
    assert wb.convert("data.csv", "out.arff", filters="Remove -R 1,3", keep="id").names == ["x", "soil", "class"]


def test_class_is_excluded_from_an_unsupervised_filter_and_written_last():
    table = wb.convert("data.csv", "out.arff", filters="Normalize", class_attribute="x")
    assert table.names[-1] == "x" and max(table.column("x")) > 1 == max(table.column("tiny"))


@pytest.mark.parametrize("filters", [["RandomProjection -N 2 -R 0"], ["Standardize", "PrincipalComponents -M 2"]])
def test_cluster_filters_only_the_features_and_its_model_does_too(filters):
    wb.convert("plain.arff", "filtered.arff", drop="class", class_attribute="none", filters=filters)
    expected = wb.cluster("filtered.arff", 3, seeds=2, class_attribute="none").clusters.tolist()
    assert wb.cluster("data.csv", 3, seeds=2, filters=filters, save="a.model").clusters.tolist() == expected
    assert wb.predict("a.model", "data.csv")["cluster"].to_list() == [f"cluster{index + 1}" for index in expected]


@pytest.mark.parametrize("specification", [DISCRETIZE, "Randomize", "Remove -R 2", "Remove -R last"])
def test_cluster_rejects_leaks_reordered_rows_and_ambiguous_positions(raises, specification):
    with raises(wb.ParameterError, parameter="filters"):
        wb.cluster("data.csv", 2, filters=specification)


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ({"filters": "Remove -R 1"}, "filters"),
        ({"filters": "ReplaceMissingWithUserConstant -A 2 -R 0"}, "filters"),
        ({"filters": "AddExpression -E a2*2"}, "filters"),
        ({"filters": "MultiFilter -F weka.filters.unsupervised.instance.Randomize"}, "filters"),
        ({"filters": "Normalize -Z"}, "filters"),
        ({"filters": DISCRETIZE, "class_attribute": "none"}, "class_attribute"),
        ({"keep": "id"}, "keep"),
    ],
)
def test_invalid_arguments_write_nothing(tmp_path, raises, arguments, parameter):
    with raises(wb.ParameterError, parameter=parameter):
        wb.convert("data.csv", "out.arff", **arguments)
    assert not (tmp_path / "out.arff").exists()


def test_filtering_reports_excluded_lines(tmp_path):
    (tmp_path / "titled.csv").write_text("Survey\n\n" + (tmp_path / "data.csv").read_text())
    with pytest.warns(wb.LeftOutWarning, match="header is on line 3"):
        wb.convert("titled.csv", "out.arff", filters="Normalize")


def test_error_for_missing_classes_names_a_filter_that_removes_them(tmp_path):
    (tmp_path / "gaps.csv").write_text("x,class\n1,a\n2,a\n3,\n8,b\n9,b\n")
    with pytest.raises(wb.WekaError, match="SubsetByExpression"):
        wb.convert("gaps.csv", "out.arff", filters=DISCRETIZE)
    table = wb.convert("gaps.csv", "out.arff", filters=['SubsetByExpression -E "not ismissing(CLASS)"', DISCRETIZE])
    assert table.column("class") == ["a", "a", "b", "b"]


def test_filter_that_removes_every_row_is_rejected(tmp_path):
    wb.write_arff(tmp_path / "in.arff", [[1.0], [2.0]])
    with pytest.raises(wb.ParameterError, match="every row"):
        wb.convert(tmp_path / "in.arff", tmp_path / "out.arff", filters='SubsetByExpression -E "ATT1 > 5"')
    assert not (tmp_path / "out.arff").exists()
