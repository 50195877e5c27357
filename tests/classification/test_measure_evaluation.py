from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import wekabridge as wb
from wekabridge.classification.measure_evaluation import ClassScores
from wekabridge.datasets.new_data import match_spellings
from wekabridge.datasets.options import ColumnRoles

TRAINING = wb.load_corpus(
    ["apple pear", "apple plum", "pear plum fig", "oak elm", "elm ash"], labels=["fruit"] * 3 + ["tree"] * 2
)


@pytest.fixture(scope="module")
def sample():
    return wb.prepare("sample")


def test_class_scores_match_published_table_i():
    scores = ClassScores.from_counts("any", 39, 9, 41, 1)
    assert [int(100 * rate) for rate in scores[5:]] == [81, 97, 89, 88]


def test_split_is_stratified_and_seeded(sample):
    split = wb.classify(sample).split
    assert Counter(split.training_labels) == {label: round(size / 3) for label, size in Counter(sample.labels).items()}
    assert sorted(split.training_ids + split.test_ids) == sorted(sample.ids)
    assert wb.classify("sample").split.test_ids == split.test_ids != wb.classify(sample, random_state=1).split.test_ids


def test_scores_match_scikit_learn(sample):
    from sklearn.metrics import accuracy_score, confusion_matrix, multilabel_confusion_matrix
    from sklearn.neighbors import KNeighborsClassifier

    result = wb.classify(sample, "euclidean", k=1)
    split, label_pair = result.split, (result.split.test_labels, result.predicted)
    model = KNeighborsClassifier(1).fit(split.training_weights, split.training_labels)
    assert result.predicted == model.predict(split.test_weights).tolist()
    assert result.accuracy == accuracy_score(*label_pair)
    assert (result.confusion == confusion_matrix(*label_pair)).all()
    expected = [(tp, fn, tn, fp) for (tn, fp), (fn, tp) in multilabel_confusion_matrix(*label_pair)]
    assert [scores[1:5] for scores in result.per_class] == expected


def test_knn_breaks_ties_by_nearest_document():
    test = wb.load_corpus(["oak elm fig"])
    assert [wb.classify(TRAINING, k=k, test=test).predicted[0] for k in (1, 4, 5)] == ["tree", "tree", "fruit"]


@pytest.mark.weka
@pytest.mark.parametrize("measure", ["smtp", "pearson", "kl"])
def test_test_set_does_not_leak_into_training(measure):
    single = wb.classify(TRAINING, measure, "naive-bayes", test=["apple elm elm"])
    batch = wb.classify(TRAINING, measure, "naive-bayes", test=["apple elm elm", "apple apple yew", "elm birch lime"])
    assert (single.training_features == batch.training_features).all()
    assert (single.test_features[0] == batch.test_features[0]).all()
    assert (single.probabilities[0] == batch.probabilities[0]).all()


@pytest.mark.weka
@pytest.mark.parametrize("classifier", ["knn", "naive-bayes"])
def test_documents_without_known_terms_are_scored(classifier):
    test = wb.load_corpus(["elm oak", "zebra", "", "apple"], labels=["tree", "tree", "fruit", "animal"])
    result = wb.classify(TRAINING, "ts-ss", classifier, k=1 if classifier == "knn" else None, test=test)
    assert result.predicted[1:3] == ["fruit", "fruit"]
    assert (result.without_known_terms, result.confusion.sum()) == (2, 4)
    assert result.classes == ["fruit", "tree", "animal"]
    assert wb.classify(TRAINING, "ts-ss", classifier, test=["zebra"]).predicted == ["fruit"]


def test_predefined_split_is_used_without_train_fraction():
    corpus = replace(TRAINING, parts=["test", "train", "train", "train", "test"])
    for source in (corpus, wb.prepare(corpus)):
        assert wb.classify(source, k=1).split.test_ids == [corpus.ids[0], corpus.ids[4]]
    assert len(wb.classify(corpus, k=1, train_fraction=0.1).split.training_ids) == 2


def test_prepared_documents_are_reweighted_and_keep_empty_test_documents():
    corpus = replace(TRAINING, texts=["the", *TRAINING.texts[1:]], parts=["test", "train", "train", "train", "test"])
    weighting = wb.Weighting(scheme="tf")
    direct, prepared = (wb.classify(source, k=1, weighting=weighting).split for source in (corpus, wb.prepare(corpus)))
    assert direct.test_ids == prepared.test_ids == [corpus.ids[0], corpus.ids[4]]
    assert set(prepared.training_weights.data) == {1}


def test_label_spelling_is_matched_only_if_unambiguous():
    assert match_spellings(["Fruit", "tree"], ["fruit", "tree"], ColumnRoles()) == ["fruit", "tree"]
    assert match_spellings(["aa"], ["AA", "Aa"], ColumnRoles()) == ["aa"]
    assert match_spellings(["aa", "AA"], ["AA", "b"], ColumnRoles()) == ["aa", "AA"]


@pytest.mark.weka
def test_naive_bayes_features_and_probabilities(sample):
    from sklearn.naive_bayes import GaussianNB

    result = wb.classify(sample, "euclidean", "naive-bayes", train_fraction=0.7)
    split, labels = result.split, np.array(result.split.training_labels)
    training_distances, test_distances = (
        wb.pairwise(rows, split.training_weights, "euclidean") for rows in (split.training_weights, split.test_weights)
    )
    np.fill_diagonal(training_distances, np.nan)
    for column, label in enumerate(result.classes):
        np.testing.assert_allclose(
            result.training_features[:, column], np.nanmean(training_distances[:, labels == label], axis=1)
        )
        np.testing.assert_allclose(result.test_features[:, column], test_distances[:, labels == label].mean(axis=1))
    # WEKA rounds each feature to the mean spacing of its values, so the two agree only approximately.
    gaussian = GaussianNB().fit(result.training_features, labels).predict_proba(result.test_features)
    assert np.abs(result.probabilities - gaussian).mean() < 0.03


@pytest.mark.weka
def test_naive_bayes_is_invariant_to_measure_scale():
    unscaled, scaled = (
        wb.classify(
            TRAINING,
            wb.Measure("dot", lambda a, b, scale=scale: scale * a @ b, is_similarity=True),
            "naive-bayes",
            test=["elm"],
        )
        for scale in (1, 1e-20)
    )
    assert scaled.predicted == ["tree"]
    np.testing.assert_allclose(scaled.probabilities, unscaled.probabilities, atol=1e-9)


@pytest.mark.parametrize(
    ("corpus", "options", "error_type", "parameter", "pattern"),
    [
        (TRAINING, {"k": 3}, wb.ParameterError, "k", r"\b2\b"),
        (TRAINING, {"k": 0}, wb.ParameterError, "k", None),
        (TRAINING, {"classifier": "svm"}, wb.ParameterError, "classifier", "knn, naive-bayes"),
        (TRAINING, {"classifier": "naive-bayes"}, wb.InputError, "corpus", "'fruit'"),
        (TRAINING, {"train_fraction": 70}, wb.ParameterError, "train_fraction", "70"),
        (TRAINING, {"random_state": -1}, wb.ParameterError, "random_state", "-1"),
        (TRAINING, {"train_fraction": 0.5, "test": ["elm"]}, wb.ParameterError, "train_fraction", "`test`"),
        (TRAINING, {"classifier": "naive-bayes", "k": 1}, wb.ParameterError, "k", "naive-bayes"),
        (TRAINING, {"random_state": 1, "test": ["elm"]}, wb.ParameterError, "random_state", None),
        (replace(TRAINING, labels=list("aabbc")), {}, wb.InputError, None, "'c'"),
        (replace(TRAINING, labels=list("aaaaa")), {}, wb.InputError, None, "classes"),
        (["apple", "pear"], {}, wb.InputError, "label_column", None),
    ],
)
def test_invalid_argument_raises(raises, corpus, options, error_type, parameter, pattern):
    with raises(error_type, pattern, parameter=parameter):
        wb.classify(corpus, **options)


def test_parameter_of_another_measure_raises():
    with pytest.raises(wb.WekabridgeError, match="smtp_lambda"):
        wb.classify(TRAINING, smtp_lambda=1)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "expected"), [("r8", (0.72, 0.87, 0.93)), ("webkb4", (0.45, 0.71, 0.82))])
def test_knn_accuracy_on_published_corpora(shared, name, expected):
    documents = wb.prepare(wb.load_corpus(shared / "corpora" / f"{name}.tar.xz", include="*stemmed*"))
    splits = [wb.classify(documents, train_fraction=1 / 3, random_state=state).split for state in range(4)]
    euclidean, *others = (
        np.mean([wb.classify(split, measure).accuracy for split in splits])
        for measure in ("euclidean", "cosine", "smtp")
    )
    assert others == pytest.approx(expected[1:], abs=0.02)
    assert euclidean == pytest.approx(expected[0], abs=0.07)  # It varies widely with the split.
