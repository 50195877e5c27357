"""A tiny job that loads the modules and classes that most tasks need."""

from collections.abc import Iterator
from pathlib import Path

from wekabridge.java.task_types import Learner
from wekabridge.java.tasks.schemes import list_class_path_classes


def load_common_classes() -> Iterator[object]:
    """Yield after each short step, so that the caller can stop early."""
    yield list_class_path_classes()
    from wekabridge.java.tasks import classifying

    yield None
    learners = [Learner("weka.classifiers.trees.J48")]
    yield classifying.get_capabilities(learners)
    yield from classifying.cross_validate(learners, str(Path(__file__).with_suffix(".arff")), -1, 2, [1], 1)
