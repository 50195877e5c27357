"""Training and evaluating WEKA's classifiers, with folds in parallel."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from jpype import JClass
from weka.classifiers import Classifier, Evaluation, FilteredClassifier
from weka.core.classes import Random, split_options
from weka.core.dataset import Instances
from weka.filters import Filter, MultiFilter

from wekabridge.java.task_types import FoldResult, Learner, ModelRequest, PooledResult
from wekabridge.java.tasks.capabilities import translate_errors
from wekabridge.java.tasks.data import has_mutable_attributes, isolate_attributes, read_instances
from wekabridge.java.tasks.models import describe_scheme, serialize_model
from wekabridge.java.tasks.options import has_custom_seed, walk_components
from wekabridge.java.tasks.schemes import create_scheme, get_safe_thread_count, has_external_jars
from wekabridge.utils.errors import ParameterError, WekaError, format_option
from wekabridge.utils.threads import map_in_threads

# The repeat index, the fold index, the training set and the test set.
_Split = tuple[int, int, Instances, Instances]


def _create_classifier(learner: Learner) -> Classifier:
    classifier = Classifier(jobject=create_scheme("classifier", learner.classifier))
    if not learner.filters:
        return classifier
    filters = [Filter(jobject=create_scheme("filter", specification)) for specification in learner.filters]
    filtered, multi_filter = FilteredClassifier(), MultiFilter()
    multi_filter.filters = filters
    filtered.classifier, filtered.filter = classifier, multi_filter if len(filters) > 1 else filters[0]
    # FilteredClassifier replaces the seeds of its classifier and filters with ones that it draws from its own.
    seeds = {scheme.jobject.getSeed() for scheme in (classifier, *filters) if has_custom_seed(scheme.jobject)}
    if len(seeds) > 1:
        raise ParameterError(
            f"{learner.classifier!r} and its {format_option('filters')} have the seeds {sorted(seeds)}, but WEKA's "
            "FilteredClassifier derives them all from one seed. Give only one.",
            parameter="filters",
        )
    if seeds:
        filtered.jobject.setSeed(*seeds)
    elif "-S" in split_options(learner.classifier) and hasattr(classifier.jobject, "getSeed"):
        filtered.jobject.setSeed(classifier.jobject.getSeed())
    return filtered


def _train_copy(template: Classifier, data: Instances) -> Classifier:
    classifier = Classifier.make_copy(template)
    if has_external_jars() or has_mutable_attributes(data.jobject):
        for component in walk_components(classifier.jobject):
            if hasattr(component, "setNumExecutionSlots"):  # An ensemble's own threads would share the same state.
                component.setNumExecutionSlots(1)
    with translate_errors(classifier.jobject, data.jobject):
        classifier.build_classifier(data)
    return classifier


def _read_dataset(path: str, class_index: int) -> Instances:
    data = Instances(read_instances(path))
    data.class_index = class_index % data.num_attributes
    return data


def get_capabilities(learners: Sequence[Learner]) -> list[tuple[bool, bool]]:
    """Validate `learners`, and return whether each can predict a nominal class and a numeric class."""
    capability, results = JClass("weka.core.Capabilities$Capability"), []
    for learner in learners:
        _create_classifier(learner)
        handles = create_scheme("classifier", learner.classifier).getCapabilities().handles
        results.append((bool(handles(capability.BINARY_CLASS)), bool(handles(capability.NUMERIC_CLASS))))
    return results


def train_model(learner: Learner, path: str, class_index: int, metadata: str) -> bytes:
    data = _read_dataset(path, class_index)
    return serialize_model(
        _train_copy(_create_classifier(learner), data).jobject, data.jobject, metadata, bool(learner.filters)
    )


def _generate_splits(data: Instances, folds: int, seeds: Sequence[int]) -> Iterator[_Split]:
    """Yield the folds of WEKA's `-x FOLDS -s SEED`, which are also those of the Experimenter's run SEED."""
    for repeat, seed in enumerate(seeds):
        shuffled, random = Instances.copy_instances(data), Random(seed)
        shuffled.randomize(random)
        if shuffled.class_attribute.is_nominal:
            shuffled.stratify(folds)
        for fold in range(folds):
            yield repeat, fold, shuffled.train_cv(folds, fold, random), shuffled.test_cv(folds, fold)


def generate_fold_indices(path: str, folds: int, seeds: Sequence[int]) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield each fold's training and test indices. The two attributes of `path` are the row index and the class."""
    for _, _, training, test in _generate_splits(_read_dataset(path, 1), folds, seeds):
        yield tuple(np.array(part.jobject.attributeToDoubleArray(0)).astype(np.int32) for part in (training, test))


def cross_validate(
    learners: Sequence[Learner], path: str, class_index: int, folds: int, seeds: Sequence[int], threads: int
) -> Iterator[FoldResult | PooledResult]:
    splits = _generate_splits(_read_dataset(path, class_index), folds, seeds)
    yield from _evaluate_splits(learners, splits, len(seeds), folds, threads, ModelRequest())


def evaluate_files(
    learners: Sequence[Learner],
    files: Sequence[tuple[str, str]],
    class_index: int,
    threads: int,
    request: ModelRequest,
) -> Iterator[FoldResult | PooledResult]:
    """Evaluate each (training, test) pair of `files` as one fold."""
    splits = (
        (0, fold, _read_dataset(training_path, class_index), _read_dataset(test_path, class_index))
        for fold, (training_path, test_path) in enumerate(files)
    )
    yield from _evaluate_splits(learners, splits, 1, len(files), threads, request)


def _evaluate_splits(
    learners: Sequence[Learner],
    splits: Iterator[_Split],
    repeats: int,
    folds: int,
    threads: int,
    request: ModelRequest,
) -> Iterator[FoldResult | PooledResult]:
    templates, threads = list(map(_create_classifier, learners)), get_safe_thread_count(threads)
    # Each thread takes the next trial when it is free, so only the folds in use are in memory.
    pending_trials, lock = ((split, learner) for split in splits for learner in range(len(learners))), threading.Lock()

    def evaluate_next(_: int) -> tuple[FoldResult, Evaluation]:
        with lock:
            trial = next(pending_trials, None)
        if trial is None:  # Creating the folds failed on another thread, which reports the cause.
            raise WekaError(
                f"WEKA could not create the folds. Try again with {format_option('jobs', 1)} to see the cause."
            )
        (repeat, fold, *shared_data), learner = trial
        training, test = (Instances(isolate_attributes(data.jobject)) for data in shared_data)
        classifier, evaluation = _train_copy(templates[learner], training), Evaluation(training)
        model, is_wrapped = None, bool(learners[learner].filters)
        if request.metadata is not None:
            model = serialize_model(classifier.jobject, training.jobject, request.metadata, is_wrapped)
        description = describe_scheme(classifier.jobject, is_wrapped) if request.describe else None
        with translate_errors(classifier.jobject, test.jobject):
            predicted = evaluation.test_model(classifier, test)
        probabilities = None
        if training.class_attribute.is_nominal and test.num_instances:
            predictions = evaluation.jobject.predictions()
            probabilities = np.array([memoryview(prediction.distribution()) for prediction in predictions])
            if test.jobject.attributeStats(test.class_index).missingCount:  # WEKA would count them as negatives.
                predictions.removeIf(lambda prediction: bool(np.isnan(prediction.actual())))
        sizes = int(training.num_instances), float(evaluation.num_instances)
        scores = _get_scores(evaluation)
        return FoldResult(
            learner, repeat, fold, *sizes, scores, predicted, probabilities, model, description
        ), evaluation

    evaluations: dict[tuple[int, int], dict[int, Evaluation]] = defaultdict(dict)
    for result, evaluation in map_in_threads(evaluate_next, range(repeats * folds * len(learners)), threads):
        yield result
        key = result.learner, result.repeat
        evaluations[key][result.fold] = evaluation
        if len(evaluations[key]) == folds:
            yield _pool_folds(*key, [fold_evaluation for _, fold_evaluation in sorted(evaluations.pop(key).items())])


def _pool_folds(learner: int, repeat: int, folds: list[Evaluation]) -> PooledResult:
    total = Evaluation(folds[0].header)
    total.jobject = JClass("weka.classifiers.AggregateableEvaluation")(folds[0].jobject)
    for fold in folds:
        total.jobject.aggregate(fold.jobject)
    class_attribute = folds[0].header.class_attribute
    if not class_attribute.is_nominal or not total.num_instances:
        return PooledResult(learner, repeat, _get_scores(total), None, None)
    metrics = (
        total.precision,
        total.recall,
        total.f_measure,
        total.area_under_roc,
        total.matthews_correlation_coefficient,
        total.area_under_prc,
    )
    per_class = np.array([[metric(label) for metric in metrics] for label in range(class_attribute.num_values)])
    return PooledResult(learner, repeat, _get_scores(total), total.confusion_matrix, per_class)


def _get_scores(evaluation: Evaluation) -> dict[str, float]:
    if not evaluation.num_instances:
        return {}
    if evaluation.header.class_attribute.is_nominal:
        scores = {
            "accuracy": evaluation.correct / evaluation.num_instances,
            "kappa": evaluation.kappa,
            "f_measure": evaluation.weighted_f_measure,
            "roc_area": evaluation.weighted_area_under_roc,
            "mcc": evaluation.weighted_matthews_correlation,
            "prc_area": evaluation.weighted_area_under_prc,
        }
    else:
        scores = {
            "rmse": evaluation.root_mean_squared_error,
            "mae": evaluation.mean_absolute_error,
            "correlation": evaluation.correlation_coefficient,
        }
    scores |= {"rae": evaluation.relative_absolute_error / 100, "rrse": evaluation.root_relative_squared_error / 100}
    # A relative error is infinite where the priors make no error, and JSON has no infinity.
    return {name: float(value) if np.isfinite(value) else np.nan for name, value in scores.items()}


def run_corrected_t_test(first: Sequence[float], second: Sequence[float], test_train_ratio: float) -> float:
    """Return the Experimenter's p-value for two classifiers' scores on the same folds."""
    statistics = JClass("weka.experiment.PairedStatsCorrected")(0.05, test_train_ratio)
    for pair in zip(first, second, strict=True):
        statistics.add(*pair)
    statistics.calculateDerived()
    return float(statistics.differencesProbability)
