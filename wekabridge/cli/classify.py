"""The `classify` command. `classify_output` prints and writes its results."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import wekabridge as wb
from wekabridge.classification import MEASURE_CLASSIFIERS
from wekabridge.cli.classify_output import report_classifications, report_evaluations, write_predictions
from wekabridge.cli.corpus_options import WeightingOptions
from wekabridge.cli.measure_options import MeasureOptions
from wekabridge.cli.options import Jars, Jobs, Json, KeepGoing, RandomState, start_java
from wekabridge.datasets.options import TEXTS, ColumnRoles, ReadOptions
from wekabridge.utils.errors import InputError, ParameterError, format_option
from wekabridge.utils.files import write_in_transaction
from wekabridge.utils.messages import log_note
from wekabridge.utils.options import OptionGroup
from wekabridge.utils.outcome import map_inputs

if TYPE_CHECKING:
    from wekabridge.classification.example_loading import DataOptions
    from wekabridge.classification.training_data import TrainingData
    from wekabridge.datasets.dataset import Dataset

_CLASSIFIER_HELP = (
    'A WEKA classifier and its options, such as "J48 -C 0.25". Repeat it to compare several. '
    "knn and naive-bayes compare texts by a measure.  "
    "[default: J48, LinearRegression for a numeric class, knn for texts]"
)


@dataclass(frozen=True)
class _SplitOptions(OptionGroup):
    test: Annotated[str | None, Option(metavar="DATA", help="Train on all rows, and test on this data set.")] = None
    train_fraction: Annotated[
        float | None, Option(help="Train on this fraction of each class, and test on the rest.  [default for knn: 1/3]")
    ] = None
    random_state: RandomState = 0


@dataclass(frozen=True)
class _WekaOptions(OptionGroup):
    filters: Annotated[
        list[str] | None,
        Option("--filter", metavar="SCHEME", help="A WEKA filter, fitted inside each fold. Repeat it for several."),
    ] = None
    folds: Annotated[int | None, Option(help="The number of cross-validation folds.  [default: 10]")] = None
    repeats: Annotated[int | None, Option(help="The number of cross-validation repetitions.  [default: 1]")] = None
    score: Annotated[str | None, Option(help="The score for the t-test.  [default: accuracy, or rmse]")] = None
    comparison: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Write the t-test's table as .csv, .tex, .md or .txt.")
    ] = None
    save: Annotated[Path | None, Option(metavar="MODEL", help="Save the model, for predict and for WEKA.")] = None
    plot: Annotated[Path | None, Option(metavar="FILE", help="Plot the ROC curves as .png, .pdf or .svg.")] = None
    regression: Annotated[
        bool | None, Option("--regression/--no-regression", help="Treat a numeric class as a regression target.")
    ] = None
    jars: Jars = None


@dataclass(frozen=True)
class _MeasureClassifierOptions(MeasureOptions):
    measure_names: Annotated[
        str | None,
        Option("--measures", "--measure", help="Comma-separated measures for knn and naive-bayes.  [default: cosine]"),
    ] = None
    k: Annotated[int | None, Option("-k", help="The number of neighbours in knn.  [default: 5]")] = None


def classify(
    data: Annotated[list[str], Argument(metavar="DATA...", help="ARFF files, tables or corpora.")],
    *,
    classifiers: Annotated[list[str] | None, Option("--classifier", metavar="SCHEME", help=_CLASSIFIER_HELP)] = None,
    split: _SplitOptions,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the predictions.")] = None,
    weka_options: _WekaOptions,
    measure_options: _MeasureClassifierOptions,
    roles: ColumnRoles,
    read_options: ReadOptions,
    weighting_options: WeightingOptions,
    jobs: Jobs = None,
    keep_going: KeepGoing = False,
    as_json: Json = False,
) -> None:
    """Test classifiers on tables or texts, compare them, and save a model."""
    from wekabridge.java.runtime import use_jars

    if keep_going and len(data) > 1 and (weka_options.save or split.test):  # A failure must not select the data set.
        raise ParameterError("--save and --test take one data set. Give only one.", parameter="data")
    with use_jars(weka_options.jars):
        uses_measures = all(name.strip().lower() in MEASURE_CLASSIFIERS for name in classifiers or ())
        if not uses_measures:
            start_java()
        from wekabridge.classification.example_loading import DataOptions
        from wekabridge.classification.training_data import load_for_default_classifier, load_training_data

        _validate_outputs(out, weka_options)
        weighting, filters = weighting_options.build_weighting(), weka_options.filters or ()
        options = DataOptions(read_options, roles, weka_options.regression, weighting, not weighting_options.weighting)
        paths = iter(data)
        first: str | Dataset
        if not classifiers and not measure_options.get_specified():
            _, first = next(map_inputs(lambda path: load_for_default_classifier(path, filters, options), paths))
            uses_measures = first.corpus is not None
        else:
            first = next(paths)
        if uses_measures:
            hint = f"WEKA's classifiers. Name one, as in {format_option('classifiers', ['J48'])}"
            _reject_options(weka_options, f"applies only to {hint}")
            classifier, *others = classifiers or ["knn"]
            if len(data) > 1 or others:
                message = f"Several data sets or classifiers are compared only with {hint}."
                raise ParameterError(message, parameter="classifiers")
            report_classifications(
                _compare_measures(first, classifier, measure_options, split, options, jobs), out, as_json
            )
        else:
            reason = "applies only to knn and naive-bayes. A WEKA classifier takes its options after its name"
            _reject_options(measure_options, reason)
            training = load_training_data([first, *paths], classifiers or None, filters, options)
            results, t_tests = _run_weka_classifiers(training, weka_options, split, out, jobs)
            report_evaluations(
                results, t_tests, as_json, show_predictions=not out, has_score_option=bool(weka_options.score)
            )


def _reject_options(options: OptionGroup, reason: str) -> None:
    """Raise if the user specified any of `options`."""
    for name in options.get_specified():
        parameter = name.replace("measure_names", "measures")
        raise ParameterError(f"{format_option(parameter)} {reason}.", parameter=parameter)


def _validate_outputs(out: Path | None, options: _WekaOptions) -> None:
    """Validate the file names before training, so that an error wastes no time."""
    from wekabridge.classification.t_tests import validate_comparison_path
    from wekabridge.presentation.figures import validate_plot_path
    from wekabridge.tables.formats import validate_output_format

    if out:
        validate_output_format(out)
    if options.plot:
        validate_plot_path(options.plot)
    for path in options.comparison or ():
        validate_comparison_path(path, "comparison")


def _run_weka_classifiers(
    data: "TrainingData", options: _WekaOptions, split: _SplitOptions, out: Path | None, jobs: int | None
) -> tuple[list["wb.Evaluated"], "wb.TTests"]:
    """Cross-validate, test on a holdout set, or both in that order, and write the output files."""
    from wekabridge.classification.evaluation_results import get_score_names, validate_score
    from wekabridge.classification.roc_curves import validate_roc_target
    from wekabridge.classification.weka_evaluation import validate_fold_options

    target = next(iter(data.datasets.values())).target
    validate_score(options.score, get_score_names(target))
    if options.plot:
        validate_roc_target(target)
    fold_options = {name: value for name, value in options.get_specified().items() if name in ("folds", "repeats")}
    validate_fold_options(**fold_options, random_state=split.random_state)
    if fold_options and split.train_fraction is not None:
        raise ParameterError(
            "--train-fraction makes one split, so it conflicts with --folds and --repeats. Remove one of them.",
            parameter="train_fraction",
        )
    evaluate = partial(wb.evaluate, data, jobs=jobs, test=split.test, train_fraction=split.train_fraction)
    cross_validate = partial(wb.cross_validate, data, jobs=jobs, **fold_options)
    has_holdout = split.test is not None or split.train_fraction is not None or data.has_predefined_split
    with write_in_transaction(options.save, options.plot, out, *options.comparison or ()):
        if fold_options and split.test is not None:
            # The test set comes first, so that a mismatch fails before the cross-validation.
            holdout = evaluate(save=options.save, describe=data.is_single_model)
            results = [cross_validate(random_state=split.random_state), holdout]
        else:
            run = evaluate if has_holdout and not fold_options else cross_validate
            results = [run(random_state=split.random_state, save=options.save, describe=data.is_single_model)]
        t_tests = results[0].compare(options.score)
        for path in options.comparison or ():
            t_tests.save(path)
        if options.plot:
            results[-1].plot(options.plot)
        if out:
            write_predictions(results[-1].predictions, out)
    if options.save:
        log_note(f"Saved the model as {options.save}.")
    return results, t_tests


def _compare_measures(
    source: "str | Dataset",
    classifier: str,
    options: _MeasureClassifierOptions,
    split: _SplitOptions,
    data_options: "DataOptions",
    jobs: int | None,
) -> list["wb.Classification"]:
    from wekabridge.datasets.loading import load_dataset

    parameters = MeasureOptions.from_arguments(vars(options))
    measures = parameters.build_measures("cosine" if options.measure_names is None else options.measure_names)
    read_options = data_options.table_options
    training = load_dataset(source, read_options, data_options.roles) if isinstance(source, str) else source
    if training.corpus is None:
        raise InputError(
            f"{source} contains no texts to compare. Name one of WEKA's classifiers, as in "
            f"{format_option('classifiers', ['J48'])}, or give {format_option('text_column')}.",
            parameter="data",
        )
    schema = replace(training.schema, target=wb.Attribute("class"))
    test = split.test and load_dataset(split.test, read_options, None, TEXTS, schema).corpus
    run = partial(wb.classify, classifier=classifier, k=options.k, jobs=jobs)
    split_arguments: dict[str, Any] = vars(split) | {"test": test}
    first = run(training.corpus, measures[0], weighting=data_options.weighting, **split_arguments)
    return [first, *(run(first.split, measure) for measure in measures[1:])]
