"""Every estimator follows scikit-learn's conventions."""

import pickle

import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import wekabridge as wb
from wekabridge.estimators import MeasureTransformer, SimpleKMeans, TermVectorizer, TermWeighter, WekaClassifier

pytestmark = pytest.mark.weka


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        SimpleKMeans(),
        WekaClassifier(),
        TermVectorizer(),
        TermWeighter(),
        MeasureTransformer(),
        MeasureTransformer("smtp", as_distance=True),
    ],
    ids=repr,
)
def test_estimator_passes_scikit_learn_checks(estimator):
    check_estimator(estimator)


def test_parallel_grid_search_matches_serial_grid_search():
    corpus = wb.load_corpus("sample")
    model = make_pipeline(TermVectorizer(), SimpleKMeans(4), WekaClassifier("NaiveBayes"))
    grid = {"termvectorizer__scheme": ["tf", "tfidf"], "simplekmeans": ["passthrough", SimpleKMeans(4)]}
    serial, parallel = (
        GridSearchCV(model, grid, cv=2, n_jobs=jobs, error_score="raise").fit(corpus.texts, corpus.labels)
        for jobs in (1, 2)
    )
    assert serial.cv_results_["mean_test_score"].tolist() == parallel.cv_results_["mean_test_score"].tolist()
    assert serial.best_score_ > 0.5  # The chance level is 0.25.
    assert (pickle.loads(pickle.dumps(parallel)).predict(corpus.texts) == serial.predict(corpus.texts)).all()
