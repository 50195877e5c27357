"""WEKA's NaiveBayes."""

from typing import Any

import numpy as np
from jpype import JArray, JClass, JDouble


def _build_instances(features: np.ndarray, classes: np.ndarray, class_count: int) -> Any:
    attribute_class, array_list = JClass("weka.core.Attribute"), JClass("java.util.ArrayList")
    attributes = [attribute_class(f"feature{column}") for column in range(features.shape[1])]
    attributes.append(attribute_class("class", array_list([str(index) for index in range(class_count)])))
    data = JClass("weka.core.Instances")("features", array_list(attributes), len(features))
    data.setClassIndex(features.shape[1])
    instance_class = JClass("weka.core.DenseInstance")
    for row in JArray.of(np.column_stack([features, classes]), JDouble):
        data.add(instance_class(1.0, row))
    return data


def predict_probabilities(training: np.ndarray, classes: np.ndarray, class_count: int, test: np.ndarray) -> np.ndarray:
    """Return each test row's probability of each class. NaN is a missing value."""
    model = JClass("weka.classifiers.bayes.NaiveBayes")()
    model.buildClassifier(_build_instances(training, classes, class_count))
    return np.array(model.distributionsForInstances(_build_instances(test, np.full(len(test), np.nan), class_count)))
