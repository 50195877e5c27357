"""`Model`, a trained classifier or clusterer, and `train` and `load_model`, which return one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wekabridge.classification.example_loading import DataOptions
from wekabridge.classification.examples import ALL_ROWS
from wekabridge.classification.training_data import DataLike, Schemes, load_training_data
from wekabridge.datasets.options import Labels
from wekabridge.java import bridge
from wekabridge.java.heap import estimate_classifier_heap
from wekabridge.java.model_files import check_model_name, read_model, write_model
from wekabridge.java.runtime import Jars, list_jars, use_jars
from wekabridge.models.fitting import fit_model
from wekabridge.presentation.display import render_html, truncate_description
from wekabridge.tables import TableOptions
from wekabridge.tables.options import Columns
from wekabridge.text import WeightingLike
from wekabridge.utils.files import PathLike
from wekabridge.utils.path_validation import validate_paths


@dataclass(frozen=True, repr=False)
class Model:
    """A trained classifier or clusterer, as `train` and `load_model` return it.

    `str(model)` is WEKA's description of it, such as a tree, rules or coefficients. A model can be pickled.

    Attributes:
        contents: The bytes of a WEKA model file.
        name: The model's name in error messages.
        jars: The jars or package directories that contain its scheme.

    Examples:
        >>> model = wb.train("arff/points.arff", "J48")
        >>> str(model).splitlines()[0]
        'J48 pruned tree'
        >>> model.to_dot().splitlines()[0]
        'digraph J48Tree {'
    """

    contents: bytes
    name: str = field(default="the model", compare=False)
    jars: Jars = field(default=None, compare=False)

    def __str__(self) -> str:
        return self._run_task("models.describe_model")

    def __repr__(self) -> str:
        return f"<Model of {len(self.contents):,} bytes>"

    def _repr_html_(self) -> str:
        return render_html([truncate_description(str(self))])

    def save(self, path: PathLike) -> None:
        """Write a file that `load_model`, WEKA's Explorer and WEKA's command line load.

        Args:
            path: The model file. It is compressed if its name ends in .gz.
        """
        write_model(path, self.contents)

    def to_dot(self) -> str:
        """Render a single tree as a graph.

        Returns:
            The graph in Graphviz's DOT language.

        Raises:
            InputError: The model is not a tree.
        """
        return self._run_task("models.build_graph")

    def _run_task(self, task: str) -> str:
        with use_jars(self.jars):
            return bridge.run_task(task, self.contents, self.name, heap=estimate_classifier_heap())


def load_model(path: PathLike, *, jars: Jars = None) -> Model:
    """Read a model file. Using the model can run code, so load only files that you trust.

    Args:
        path: A classifier or clusterer that wekabridge or WEKA saved.
        jars: Jars or package directories that contain the model's scheme.

    Returns:
        The model.

    Examples:
        >>> wb.train("arff/points.arff", "J48").save("tree.model")
        >>> model = wb.load_model("tree.model")
        >>> wb.predict(model, {"x": [1.5], "y": [1.0]})["predicted"].to_list()
        ['west']
    """
    return Model(read_model(path), str(path), list_jars(jars))


def train(
    data: DataLike,
    classifier: str,
    *,
    save: PathLike | None = None,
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
) -> Model:
    """Train one of WEKA's classifiers on all rows of a table or a corpus.

    Args:
        data: An ARFF file, a table file or a corpus, or the same in memory.
        classifier: The classifier's name and options, such as "J48 -C 0.25".
        save: The output file for the model.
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

    Returns:
        The model, for `predict` and `score_model`.

    Examples:
        >>> model = wb.train("sample", "NaiveBayesMultinomial", save="topics.model")
        >>> wb.predict(model, ["A comet in orbit round a faint star"])["predicted"].to_list()
        ['astronomy']
    """
    validate_paths(locals())
    if save is not None:
        check_model_name(save)
    options = DataOptions.from_arguments(locals())
    with use_jars(jars := list_jars(jars)):
        loaded = load_training_data(data, classifier, filters, options)
        loaded.require_single_model()
        (examples,), (learner,) = loaded.datasets.values(), loaded.learners
        vocabulary = examples.fit_vocabulary(examples.get_representation(learner), ALL_ROWS)
        table, metadata = examples.to_table(ALL_ROWS, vocabulary), examples.serialize_metadata(vocabulary)
        model = Model(fit_model(table, table.names[examples.class_index], *learner, metadata), jars=jars)
    if save is not None:
        model.save(save)
    return model
