"""`cross_validate` and `evaluate`: any of WEKA's classifiers, on tables and on texts."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import cast

import numpy as np

from wekabridge.arff import Attribute, Table, write_arff
from wekabridge.classification.evaluation_results import DatasetResults, Evaluated
from wekabridge.classification.example_loading import DataOptions
from wekabridge.classification.examples import ALL_ROWS, Examples, RowIndices, TextExamples, write_temp_arff
from wekabridge.classification.splitting import (
    PREDEFINED_SPLIT_DESCRIPTION,
    TEST_SET_DESCRIPTION,
    sample_stratified,
    validate_split_options,
)
from wekabridge.classification.training_data import DataLike, DataSets, Schemes, TrainingData, load_training_data
from wekabridge.datasets.options import Labels
from wekabridge.java import bridge
from wekabridge.java.model_files import check_model_name, write_model
from wekabridge.java.runtime import Jars, use_jars
from wekabridge.java.task_types import FoldResult, ModelRequest, PooledResult
from wekabridge.tables import TableOptions
from wekabridge.tables.options import Columns
from wekabridge.text import WeightingLike
from wekabridge.utils.errors import InputError, ParameterError, format_option, validate_integer
from wekabridge.utils.files import PathLike, use_temp_directory
from wekabridge.utils.messages import format_count, get_listener, log_note
from wekabridge.utils.path_validation import validate_paths
from wekabridge.utils.progress import show_progress
from wekabridge.utils.resources import check_disk_space, get_job_count
from wekabridge.utils.threads import map_in_threads

DEFAULT_FOLDS = 10
MAX_REPEATS = 1000
_ARFF_BYTES_PER_WEIGHT = 28
_Fold = tuple[RowIndices, RowIndices]  # the training rows and the test rows


def cross_validate(
    data: DataSets | TrainingData,
    classifiers: Schemes | None = None,
    *,
    filters: Schemes = (),
    folds: int = DEFAULT_FOLDS,
    repeats: int = 1,
    random_state: int = 0,
    save: PathLike | None = None,
    describe: bool = False,
    class_attribute: str | None = None,
    labels: Labels | None = None,
    match_by: str | None = None,
    exact_labels: bool = False,
    several_labels: str | None = None,
    regression: bool | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    id_column: str | None = None,
    table_options: TableOptions | None = None,
    text_column: str | Sequence[str] | None = None,
    weighting: WeightingLike | None = None,
    jars: Jars = None,
    jobs: int | None = None,
    progress: bool = False,
) -> Evaluated:
    """Cross-validate WEKA's classifiers on tables or corpora.

    The scores equal those of WEKA's `-x 10 -s 1` by default. A corpus's vocabulary and idf are fitted inside each fold.

    Args:
        data: An ARFF file, a table file or a corpus, or the same in memory. For several, a list or a dict by name.
        classifiers: One or several, each as its name and options, such as "J48 -C 0.25". The default for a table is
            J48, or LinearRegression for a numeric class.
        filters: WEKA filters with their options. They are applied in order, and fitted to the training rows only.
        folds: The number of folds, from 2 to the number of rows.
        repeats: The number of cross-validations, up to 1,000. Each takes the next seed.
        random_state: WEKA's seed for the first repeat is `random_state` + 1.
        save: The output file for a model that is trained on all rows. It requires one classifier and one data set.
        describe: Put WEKA's text for that model in the result's `description`, with the same requirement.
        class_attribute: The column to predict, by name or position. By default, it is inferred.
        labels: Separate labels: a file, a data frame, a sequence, or a mapping from id to label.
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        regression: Whether a numeric class is a quantity or nominal, where that is ambiguous.
        ignore: Columns to exclude, by name or as a range such as "1-3".
        keep: Columns to use as features, even if they appear to be ids, classes or text.
        id_column: The column of row ids, or "none".
        table_options: How to read a table. By default, the format is inferred.
        text_column: The columns of texts, which make a table a corpus.
        weighting: For texts, a `Weighting` or the name of a scheme. Without one, NaiveBayesMultinomial gets word
            counts.
        jars: Jars or WEKA package directories that contain more schemes.
        jobs: The number of threads, which does not affect the result. The default is one for each core.
        progress: Show a progress bar.

    Returns:
        The scores and predictions of each classifier on each data set.

    Examples:
        >>> result = wb.cross_validate("arff/points.arff", ["ZeroR", "IBk -K 1"], folds=4)
        >>> result.summary["accuracy"].round(2).to_list()
        [0.33, 0.92]
    """
    validate_fold_options(folds, repeats, random_state)
    validate_paths(locals())
    options, thread_count = DataOptions.from_arguments(locals()), get_job_count(jobs)
    with use_jars(jars), show_progress(progress):
        data = load_training_data(data, classifiers, filters, options)
        _validate_model_options(data, save, describe)
        data = replace(data, datasets=data.map_datasets(partial(_validate_folds, folds)))
        seeds = [int(random_state) + 1 + repeat for repeat in range(repeats)]
        needs_model, description = save is not None or describe, None
        get_listener().begin(
            "Cross-validating", len(data.datasets) * len(data.learners) * folds * repeats + needs_model
        )
        results = data.map_datasets(partial(_cross_validate_dataset, data, thread_count, folds=int(folds), seeds=seeds))
        if needs_model:
            (examples,), fold = data.datasets.values(), (ALL_ROWS, slice(0))
            trained, _ = _evaluate_folds(data, 1, examples, examples, [fold], save is not None, describe)
            description = _export_model(cast(FoldResult, trained), save)
    method = f"{folds}-fold cross-validation" + (f", repeated {repeats} times" if repeats > 1 else "")
    return Evaluated(method, [learner.classifier for learner in data.learners], list(results.values()), description)


def evaluate(
    data: DataSets | TrainingData,
    classifiers: Schemes | None = None,
    *,
    test: DataLike | None = None,
    train_fraction: float | None = None,
    random_state: int = 0,
    save: PathLike | None = None,
    describe: bool = False,
    filters: Schemes = (),
    class_attribute: str | None = None,
    labels: Labels | None = None,
    match_by: str | None = None,
    exact_labels: bool = False,
    several_labels: str | None = None,
    regression: bool | None = None,
    ignore: Columns | None = None,
    keep: Columns | None = None,
    id_column: str | None = None,
    table_options: TableOptions | None = None,
    text_column: str | Sequence[str] | None = None,
    weighting: WeightingLike | None = None,
    jars: Jars = None,
    jobs: int | None = None,
    progress: bool = False,
) -> Evaluated:
    """Train WEKA's classifiers, and test them on one test set.

    The test set is `test`, or else a corpus's predefined test part. If there is neither, or `train_fraction` is given,
    the data is split at random within each class.

    Args:
        data: An ARFF file, a table file or a corpus, or the same in memory. For several, a list or a dict by name.
        classifiers: One or several, each as its name and options, such as "J48 -C 0.25". The default for a table is
            J48, or LinearRegression for a numeric class.
        test: The test set of a single data set. Its columns are matched by name, and it cannot have a class that the
            training data lacks. Without labels, it gets predictions and no scores.
        train_fraction: The fraction of each class to train on. The default for a random split is one third.
        random_state: The seed of the random split.
        save: The output file for the tested model. It requires one classifier and one data set.
        describe: Put WEKA's text for that model in the result's `description`, with the same requirement.
        filters: WEKA filters with their options. They are applied in order, and fitted to the training rows only.
        class_attribute: The column to predict, by name or position. By default, it is inferred.
        labels: Separate labels: a file, a data frame, a sequence, or a mapping from id to label.
        match_by: How `labels` are matched to rows: "id" or "position".
        exact_labels: Keep labels such as Sport and sport distinct.
        several_labels: What to do with a row that has several labels: "first", "combine" or "skip".
        regression: Whether a numeric class is a quantity or nominal, where that is ambiguous.
        ignore: Columns to exclude, by name or as a range such as "1-3".
        keep: Columns to use as features, even if they appear to be ids, classes or text.
        id_column: The column of row ids, or "none".
        table_options: How to read a table. By default, the format is inferred.
        text_column: The columns of texts, which make a table a corpus.
        weighting: For texts, a `Weighting` or the name of a scheme. Without one, NaiveBayesMultinomial gets word
            counts.
        jars: Jars or WEKA package directories that contain more schemes.
        jobs: The number of threads. The default is one for each core.
        progress: Show a progress bar.

    Returns:
        The scores and predictions of each classifier on each data set.

    Examples:
        >>> test = {"x": [1.5, 2.5], "y": [1.0, 4.5], "kind": ["west", "north"]}
        >>> result = wb.evaluate("arff/points.arff", "J48", test=test)
        >>> result.predictions["predicted"].to_list(), result.summary["accuracy"].item()
        (['west', 'north'], 1.0)
    """
    validate_paths(locals())
    options, thread_count = DataOptions.from_arguments(locals()), get_job_count(jobs)
    with use_jars(jars), show_progress(progress):
        data = load_training_data(data, classifiers, filters, options)
        validate_split_options(test is not None, data.has_predefined_split, train_fraction, random_state)
        _validate_model_options(data, save, describe)
        if test is not None and len(data.datasets) > 1:
            raise ParameterError(
                f"A test set belongs to one training set. Give one data set with {format_option('test')}.",
                parameter="test",
            )
        get_listener().begin("Training and testing", len(data.datasets) * len(data.learners))

        def evaluate_dataset(name: str, examples: Examples) -> tuple[str, DatasetResults]:
            test_set = examples if test is None else examples.load_test_set(test, data.table_options)
            if not test_set.ids:
                raise InputError(f"There are no rows in {test_set.name}.", parameter="test")
            if np.isnan(test_set.target_values).all():
                log_note("The test set has no labels, so there are predictions and no scores.")
            training_rows: RowIndices = ALL_ROWS
            test_rows, method = np.arange(len(test_set.ids)), TEST_SET_DESCRIPTION
            if test is None:
                training_mask, method = _split_examples(data, examples, train_fraction, random_state)
                training_rows, test_rows = np.flatnonzero(training_mask), np.flatnonzero(~training_mask)
            result, fold = _create_results(name, test_set, [[test_rows]]), (training_rows, test_rows)
            result.extend(_evaluate_folds(data, thread_count, examples, test_set, [fold], save is not None, describe))
            return method, result

        methods, results = zip(*data.map_datasets(evaluate_dataset).values(), strict=True)
    description = _export_model(results[0].fold_results[0], save)
    return Evaluated(methods[-1], [learner.classifier for learner in data.learners], list(results), description)


def validate_fold_options(folds: int = DEFAULT_FOLDS, repeats: int = 1, random_state: int = 0) -> None:
    validate_integer(folds, "folds", 2, 2**31)
    validate_integer(repeats, "repeats", 1, MAX_REPEATS)
    validate_integer(random_state, "random_state", 0, 2**30)


def _validate_folds(folds: int, name: str, examples: Examples) -> Examples:
    if folds > len(examples.ids):
        raise ParameterError(
            f"{name} has only {format_count(len(examples.ids), 'row')}. Lower {format_option('folds')}.",
            parameter="folds",
        )
    if isinstance(examples, TextExamples):
        size = folds * _ARFF_BYTES_PER_WEIGHT * examples.documents.counts.nnz
        check_disk_space(size, Path(gettempdir()), f"Writing the folds of {name}", f"Lower {format_option('folds')}.")
    return examples


def _validate_model_options(data: TrainingData, save: PathLike | None, describe: bool) -> None:
    if save is not None:
        check_model_name(save)
        data.require_single_model()
    if describe:
        data.require_single_model("describe")


def _export_model(result: FoldResult, save: PathLike | None) -> str | None:
    """Write the model of `result` to `save`, and return its description."""
    if save is not None and result.model:
        write_model(save, result.model)
    return result.description


def _create_results(name: str, test_set: Examples, test_indices: list[list[np.ndarray]]) -> DatasetResults:
    return DatasetResults(
        name, test_set.target, test_set.ids, test_set.target_values, test_set.row_weights, test_indices
    )


def _cross_validate_dataset(
    data: TrainingData, thread_count: int, name: str, examples: Examples, folds: int, seeds: list[int]
) -> DatasetResults:
    # WEKA splits a table of row indices, which shows the rows of each fold.
    attributes = [Attribute("row"), examples.target._replace(name="class")]
    matrix = np.column_stack([np.arange(len(examples.ids)), examples.target_values])
    is_text = isinstance(examples, TextExamples)
    with write_temp_arff(Table("rows", attributes, matrix)) as path:
        fold_stream = bridge.stream_task("classifying.generate_fold_indices", path, folds, seeds, heap=data.heap_size)
        # Only texts need the training indices, which take much memory.
        all_folds = [(training if is_text else ALL_ROWS, test) for training, test in fold_stream]
    folds_by_repeat = [all_folds[start : start + folds] for start in range(0, len(all_folds), folds)]
    test_indices = [[test for _, test in repeat_folds] for repeat_folds in folds_by_repeat]
    results = _create_results(name, examples, test_indices)
    if is_text:  # Each fold has its own vocabulary.
        for repeat, repeat_folds in enumerate(folds_by_repeat):
            results.extend(
                result._replace(repeat=repeat)
                for result in _evaluate_folds(data, thread_count, examples, examples, repeat_folds)
            )
    else:
        with write_temp_arff(examples.to_table(ALL_ROWS, None)) as path:
            arguments = data.learners, path, examples.class_index, folds, seeds, thread_count
            results.extend(_stream_results(data.heap_size, "classifying.cross_validate", *arguments))
    return results


def _split_examples(
    data: TrainingData, examples: Examples, fraction: float | None, random_state: int
) -> tuple[np.ndarray, str]:
    """Return a mask of the training rows, and a description of the split."""
    if fraction is None and data.has_predefined_split:
        return np.array(examples.parts) == "train", PREDEFINED_SPLIT_DESCRIPTION
    is_labelled, classes = ~np.isnan(examples.target_values), examples.target.values
    strata = [classes[int(value)] if classes else "" for value in examples.target_values[is_labelled]]
    training_mask = np.zeros(len(is_labelled), bool)
    training_mask[is_labelled], description = sample_stratified(strata, fraction, random_state)
    return training_mask, description


def _evaluate_folds(
    data: TrainingData,
    thread_count: int,
    training: Examples,
    test: Examples,
    folds: Sequence[_Fold],
    keep_model: bool = False,
    describe: bool = False,
) -> Iterator[FoldResult | PooledResult]:
    """Write each fold as ARFF files and evaluate on them. Learners with one representation share the files."""
    representations = [training.get_representation(learner) for learner in data.learners]
    for representation in dict.fromkeys(representations):
        indices = [index for index, other in enumerate(representations) if other == representation]
        with use_temp_directory() as directory:
            write_fold = partial(_write_fold, training, test, representation, directory)
            paths = list(map_in_threads(write_fold, enumerate(folds), thread_count))
            learners = [data.learners[index] for index in indices]
            metadata = (
                training.serialize_metadata(training.fit_vocabulary(representation, folds[0][0]))
                if keep_model
                else None
            )
            arguments = learners, paths, training.class_index, thread_count, ModelRequest(metadata, describe)
            for result in _stream_results(data.heap_size, "classifying.evaluate_files", *arguments):
                yield result._replace(learner=indices[result.learner])


def _stream_results(heap_size: int, task: str, *arguments: object) -> Iterator[FoldResult | PooledResult]:
    with closing(bridge.stream_task(task, *arguments, heap=heap_size)) as results:
        for result in results:
            get_listener().advance(isinstance(result, FoldResult))
            yield result


def _write_fold(
    training: Examples, test: Examples, representation: str, directory: Path, indexed_fold: tuple[int, _Fold]
) -> tuple[str, str]:
    index, (training_rows, test_rows) = indexed_fold
    vocabulary = training.fit_vocabulary(representation, training_rows)
    training_path, test_path = directory / f"training{index}.arff", directory / f"test{index}.arff"
    write_arff(training_path, training.to_table(training_rows, vocabulary))
    write_arff(test_path, test.to_table(test_rows, vocabulary))
    return str(training_path), str(test_path)
