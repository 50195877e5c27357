import numpy as np
import pytest

import wekabridge as wb

POINTS = np.random.default_rng(1).normal(size=(60, 3))
LABELS = ["a", "b", "b"] * 20
RANDOM_TREE = "weka.classifiers.trees.RandomTree"
RESAMPLE = "weka.filters.supervised.instance.Resample"
STOP_WORDS = '-stopwords-handler "weka.core.stopwords.WordsFromFile -stopwords {}"'


def get_predictions(classifier, filters=()):
    result = wb.cross_validate(POINTS, classifier, filters=filters, labels=LABELS, folds=3)
    return result.predictions["predicted"].to_list()


@pytest.mark.weka
@pytest.mark.filterwarnings("ignore:WEKA reports")
@pytest.mark.parametrize(
    ("classifier", "filters", "pattern"),
    [
        ("NaiveBayesMultinomialText -stemmer weka.core.stemmers.SnowballStemmer", (), "snowball-stemmers"),
        ("J48", "StringToWordVector -stemmer weka.core.stemmers.SnowballStemmer", "snowball-stemmers"),
        (f"SGDText {STOP_WORDS.format('absent.txt')}", (), "'absent.txt'"),
        (f"Bagging -W weka.classifiers.functions.SGDText -- {STOP_WORDS.format('..')}", (), r"'\.\.'"),
        ("J48", "FixedDictionaryStringToWordVector -dictionary absent.txt", "'absent.txt'"),
        ("BayesNet -D -B absent.xml", (), "'absent.xml'"),
        *(
            (f"{ensemble} -W {RANDOM_TREE} -- -S 4", (), f", {ensemble} .* 4 .*RandomTree")
            for ensemble in ("Bagging", "AdaBoostM1", "RandomCommittee", "RandomSubSpace", "FilteredClassifier")
        ),
        (f'Vote -B "weka.classifiers.meta.Bagging -W {RANDOM_TREE} -- -S 4"', (), ", Bagging .* 4 .*RandomTree"),
        (f'FilteredClassifier -F "{RESAMPLE} -S 2"', (), " 2 .* Resample"),
        ("J48", f'MultiFilter -F "{RESAMPLE} -S 2"', " 2 .* Resample"),
        ("RandomTree -S 3", f"{RESAMPLE} -S 2", r"\[2, 3\]"),
    ],
)
def test_ignored_option_is_rejected(classifier, filters, pattern, raises):
    with raises(wb.ParameterError, match=pattern, parameter="filters" if filters else "classifier"):
        get_predictions(classifier, filters)


@pytest.mark.weka
def test_filter_seed_is_applied():
    expected = get_predictions(f"FilteredClassifier -S 2 -F {RESAMPLE} -W weka.classifiers.lazy.IBk")
    assert get_predictions("IBk", f"{RESAMPLE} -S 2") == expected
    assert get_predictions("IBk", ["AllFilter", f"{RESAMPLE} -S 2"]) == expected
    assert get_predictions("IBk", f"{RESAMPLE} -S 1") != expected


@pytest.mark.weka
@pytest.mark.parametrize(
    "template",
    [
        "RandomForest -I 3 -S {}",
        f"Bagging -S {{}} -W {RANDOM_TREE} -- -S 1",
        f'Vote -B "{RANDOM_TREE} -S {{}}"',
        f"MultiClassClassifier -W {RANDOM_TREE} -- -S {{}}",
    ],
)
def test_effective_seed_is_accepted(template):
    assert get_predictions(template.format(2)) != get_predictions(template.format(3))


def test_clusterer_seed_is_not_overridden():
    with pytest.raises(wb.WekabridgeError, match="-S 7"):
        wb.cluster(POINTS, 2, clusterer="SimpleKMeans -S 7", seeds=3)


@pytest.mark.weka
def test_relative_path_follows_the_working_directory(monkeypatch, tmp_path):
    get_predictions("ZeroR")  # Start the JVM in another directory.
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stop.txt").write_text("loaf\n")
    corpus = wb.load_corpus(["loaf", "roast", "roast"] * 3, labels=["bread", "coffee", "coffee"] * 3)
    classifiers = ["NaiveBayesMultinomialText", f"NaiveBayesMultinomialText {STOP_WORDS.format('stop.txt')}"]
    assert wb.cross_validate(corpus, classifiers, folds=3).summary["accuracy"].to_list() == pytest.approx([1, 2 / 3])
