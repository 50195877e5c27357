"""Reproduce the SMTP paper: k-NN, naive Bayes and k-means under three measures."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, product, starmap
from statistics import fmean, stdev

import numpy as np

from wekabridge.classification.measure_classifiers import compute_bayes_probabilities
from wekabridge.classification.measure_evaluation import Classification, ClassScores, classify
from wekabridge.classification.splitting import DEFAULT_TRAIN_FRACTION, TrainTestSplit, split_corpus
from wekabridge.datasets.corpora import Corpus
from wekabridge.datasets.loading import load_corpus
from wekabridge.experiment.results import Results
from wekabridge.presentation import FigureBlock, Plot, TableBlock, format_list
from wekabridge.report import Section
from wekabridge.reproduction.claims import Claim, build_claims_table, is_strict_maximum
from wekabridge.reproduction.context import ReportContent, ReproductionContext, get_summary_value
from wekabridge.reproduction.published import SMTP_DESCRIPTION, SMTP_TABLES
from wekabridge.text import Documents, prepare
from wekabridge.utils.messages import get_listener, mute_messages

CORPORA: tuple[str, ...] = ("webkb4", "r8")
_BASELINE_MEASURES = ("euclidean", "cosine")
_MEASURES = (*_BASELINE_MEASURES, "smtp")
_MEAN_CENTROID_SMTP = "smtp:centroid=mean"
_KMEANS_MEASURES = (*_MEASURES, _MEAN_CENTROID_SMTP)
_CLASSIFIER_TITLES = {"knn": "5-NN", "naive-bayes": "naive Bayes"}
_SET_JACCARD = "set jaccard"
_SPLIT_COUNT = 5
_GRID_SIZE = 80
_METHOD_CAVEAT = (
    "The paper does not say how its naive Bayes takes a measure, nor how its k-means forms a centroid. Those two "
    "results rest on the choices given below, and other choices could change them."
)
_METHOD_NOTES = (
    "The published values are only compared with the results, and feed none.",
    f"Each corpus's stemmed files are pooled and split at random {_SPLIT_COUNT} times, a third of each class to train. "
    "idf and SMTP's sigma are computed on the training part. SMTP's lambda is 1.",
    "The paper does not say how naive Bayes takes a measure. Here WEKA's NaiveBayes sees each document's mean "
    "closeness to each class's training documents.",
    "k-means clusters every document. Under SMTP it compares a document with a cluster's members: it adds up SMTP's "
    "numerator over them, and divides by the sum of the denominators. That is our reading of how Lin, Jiang and Lee "
    "extend SMTP to sets of documents, made without their full text.",
)

# One result per split, by (corpus, classifier, measure).
SplitResults = dict[tuple[str, str, str], list[Classification]]
# The mean accuracy or purity of one task, by corpus and then by measure.
TaskScores = Mapping[str, Mapping[str, float]]


def reproduce_smtp(context: ReproductionContext) -> ReportContent:
    split_results: SplitResults = {}
    kmeans_results, figures = {}, []
    for name in context.corpora:
        if (corpus := context.try_load_corpus(name, include="*stemmed*")) is None:
            continue
        documents = prepare(corpus, context.weighting)
        kmeans_results[name] = context.run_vector_experiment(name, documents, _KMEANS_MEASURES)
        get_listener().begin(f"Classifying {name}", _SPLIT_COUNT)
        for split_seed in range(context.random_state * _SPLIT_COUNT, (context.random_state + 1) * _SPLIT_COUNT):
            with mute_messages():
                split = split_corpus(documents, None, DEFAULT_TRAIN_FRACTION, split_seed)
                for classifier, measure in product(_CLASSIFIER_TITLES, _MEASURES):
                    result = classify(split, measure, classifier, jobs=context.jobs)
                    split_results.setdefault((name, classifier, measure), []).append(result)
                result = classify(_binarize_weights(split), "jaccard", "knn", jobs=context.jobs)
                split_results.setdefault((name, "knn", _SET_JACCARD), []).append(result)
            get_listener().advance(1)
        with mute_messages():
            figures += _build_figures(name, _select_two_largest_classes(documents), context)

    split_results = dict(
        sorted(split_results.items(), key=lambda item: (context.corpora.index(item[0][0]), item[0][1]))
    )
    task_scores = _compute_task_scores(split_results, kmeans_results)
    summary = [
        SMTP_DESCRIPTION,
        " ".join(starmap(_describe_task, task_scores.items())),
        _describe_set_jaccard(split_results, list(kmeans_results)),
        _METHOD_CAVEAT,
    ]
    sections = [
        Section("Claims", [], [build_claims_table(list(starmap(_evaluate_claim, task_scores.items())))]),
        Section(
            "Classification (Table I)",
            [],
            [_build_accuracy_table(split_results), *_build_confusion_tables(split_results)],
        ),
        Section("Clustering", [], [_build_kmeans_table(kmeans_results)]),
        Section(
            "Two classes (Figures 2 and 3)", ["These show naive Bayes on each corpus's two largest classes."], figures
        ),
    ]
    return ReportContent("The SMTP comparison, recomputed", summary, sections, _METHOD_NOTES)


def _binarize_weights(split: TrainTestSplit) -> TrainTestSplit:
    """Set every non-zero weight to 1, on which extended Jaccard equals Jaccard on sets of terms."""
    training, test = ((weights != 0).astype(float) for weights in (split.training_weights, split.test_weights))
    return replace(split, training_weights=training, test_weights=test)


def _get_accuracies(results: list[Classification]) -> list[float]:
    return [result.accuracy or 0.0 for result in results]


def _compute_task_scores(split_results: SplitResults, kmeans_results: Mapping[str, Results]) -> dict[str, TaskScores]:
    accuracies = {
        title: {
            corpus: {
                measure: fmean(_get_accuracies(split_results[corpus, classifier, measure])) for measure in _MEASURES
            }
            for corpus in kmeans_results
        }
        for classifier, title in _CLASSIFIER_TITLES.items()
    }
    purities = {
        corpus: {measure: get_summary_value(results, measure, "purity") for measure in _KMEANS_MEASURES}
        for corpus, results in kmeans_results.items()
    }
    return {**accuracies, "k-means": purities}


def _evaluate_claim(task: str, task_scores: TaskScores) -> Claim:
    """Test whether each variant of SMTP scores higher than both baseline measures."""
    variants = dict.fromkeys(
        name for scores in task_scores.values() for name in scores if name not in _BASELINE_MEASURES
    )
    outcomes: dict[object, dict[str, bool]] = {
        variant: {
            corpus: is_strict_maximum(variant, {measure: scores[measure] for measure in (*_BASELINE_MEASURES, variant)})
            for corpus, scores in task_scores.items()
        }
        for variant in variants
    }
    return Claim(f"SMTP does best in {task}.", outcomes)


def _describe_task(task: str, task_scores: TaskScores) -> str:
    clauses = []
    for corpus, scores in task_scores.items():
        baseline = max(_BASELINE_MEASURES, key=scores.__getitem__)
        verb = (
            "leads" if scores["smtp"] > scores[baseline] else "trails" if scores["smtp"] < scores[baseline] else "ties"
        )
        clauses.append(f"{verb} on {corpus} ({scores['smtp']:.3f} against {scores[baseline]:.3f} for {baseline})")
    return (
        f"In {task}, SMTP's {'purity' if task == 'k-means' else 'accuracy'} {format_list(clauses) or 'was not tested'}."
    )


def _describe_set_jaccard(split_results: SplitResults, corpora: list[str]) -> str:
    clauses = []
    for corpus in corpora:
        jaccard, smtp = (fmean(_get_accuracies(split_results[corpus, "knn", name])) for name in (_SET_JACCARD, "smtp"))
        clauses.append(f"{jaccard:.3f} on {corpus} (SMTP: {smtp:.3f})")
    return (
        "As a baseline that the paper does not have, Jaccard on sets of terms ignores the weights. "
        f"Its accuracy in {_CLASSIFIER_TITLES['knn']} is {format_list(clauses)}."
    )


def _build_accuracy_table(split_results: SplitResults) -> TableBlock:
    rows: list[list] = [
        [
            corpus,
            _CLASSIFIER_TITLES[classifier],
            measure,
            fmean(_get_accuracies(results)),
            stdev(_get_accuracies(results)),
        ]
        for (corpus, classifier, measure), results in split_results.items()
    ]
    columns = ["corpus", "classifier", "measure", "accuracy", "deviation"]
    note = f"{_SET_JACCARD} is our baseline: extended Jaccard on the same vectors, with every non-zero weight set to 1."
    return TableBlock("accuracy", f"Accuracy over all classes: the mean of {_SPLIT_COUNT} splits.", columns, rows, note)


def _build_confusion_tables(split_results: SplitResults) -> list[TableBlock]:
    """Build the paper's Table I (one-vs-rest confusion counts and rates), and its breakdown by class."""
    published = SMTP_TABLES["I"].items()
    rows: list[list] = [
        *(["published", "", measure, *row] for measure, row in published),
        *(
            ["its counts, recomputed", "", measure, *ClassScores.from_counts("", *row[:4])[1:]]
            for measure, row in published
        ),
    ]
    class_rows: list[list] = []
    for (corpus, classifier, measure), results in split_results.items():
        key, class_scores = [corpus, _CLASSIFIER_TITLES[classifier], measure], results[0].per_class
        class_rows += [[*key, *row] for row in class_scores]
        values = list(zip(*class_scores, strict=True))[1:]
        rows.append([*key, *map(sum, values[:4]), *map(fmean, values[4:])])
    key_columns = ["corpus", "classifier", "measure"]
    score_columns = ["TP", "FN", "TN", "FP", "sensitivity", "specificity", "efficiency", "accuracy"]
    note = (
        "The paper's rows count about 90 documents, of a corpus and a classifier that it does not name, and cut their "
        "rates short instead of rounding. Ours are the first split's: counts summed, and rates averaged, over classes."
    )
    return [
        TableBlock("table-I", "Each class against the rest.", [*key_columns, *score_columns], rows, note),
        TableBlock(
            "table-I-by-class",
            "The same, with a row for each class.",
            [*key_columns, "class", *score_columns],
            class_rows,
            on_page=False,
        ),
    ]


def _build_kmeans_table(kmeans_results: Mapping[str, Results]) -> TableBlock:
    score_columns = {
        "purity": ("purity", "mean"),
        "by chance": ("purity", "chance_mean"),
        "best seed": ("purity", "max"),
        "entropy": ("entropy", "mean"),
        "NMI": ("nmi", "mean"),
    }
    rows = [
        [
            corpus,
            measure,
            *(get_summary_value(results, measure, score, statistic) for score, statistic in score_columns.values()),
            fmean(results.runs.filter(measure=measure)["clusters"]),
        ]
        for corpus, results in kmeans_results.items()
        for measure in _KMEANS_MEASURES
    ]
    caption = "k-means with each measure choosing a document's cluster, as means over seeds."
    note = (
        f"The paper prints none. smtp compares a document with a cluster's members, and {_MEAN_CENTROID_SMTP} "
        "with their mean. A mean holds every member's terms, which SMTP punishes, so those clusters collapse."
    )
    return TableBlock("kmeans", caption, ["corpus", "measure", *score_columns, "clusters"], rows, note)


def _select_two_largest_classes(documents: Documents) -> Corpus:
    labels = documents.labels or []
    largest_classes = sorted(documents.classes, key=labels.count)[-2:]
    mask = [label in largest_classes for label in labels]
    return load_corpus(list(compress(documents.texts or [], mask)), labels=list(compress(labels, mask)))


def _build_figures(name: str, corpus: Corpus, context: ReproductionContext) -> list[FigureBlock]:
    """Plot naive Bayes's training features (Figure 2) and class probabilities (Figure 3) for a two-class corpus."""
    split = split_corpus(corpus, None, DEFAULT_TRAIN_FRACTION, context.random_state, context.weighting)
    scatter_plots, probability_plots = [], []
    for measure in _MEASURES:
        result = classify(split, measure, "naive-bayes", jobs=context.jobs)
        features, classes = result.training_features, result.training_classes
        assert features is not None
        class_indices = np.array([classes.index(label) for label in split.training_labels])
        points = {label: tuple(features[class_indices == index].T) for index, label in enumerate(classes)}
        x_label, y_label = (f"mean {measure} to {classes[index]}" for index in (0, 1))
        scatter_plots.append(Plot(measure, x_label, y_label, points=points))
        (left, bottom), (right, top) = features.min(0), features.max(0)
        centres = (np.arange(_GRID_SIZE) + 0.5) / _GRID_SIZE
        grid = np.stack(np.meshgrid(left + (right - left) * centres, bottom + (top - bottom) * centres), -1)
        probabilities = compute_bayes_probabilities(features, class_indices, grid.reshape(-1, 2))[:, 0].reshape(
            grid.shape[:2]
        )
        probability_plots.append(
            Plot(
                measure, x_label, y_label, points=points, probabilities=probabilities, extent=(left, right, bottom, top)
            )
        )
    return [
        FigureBlock(f"figure-2-{name}", f"The training documents of {name}.", scatter_plots),
        FigureBlock(f"figure-3-{name}", f"The class probabilities that WEKA fitted on {name}.", probability_plots),
    ]
