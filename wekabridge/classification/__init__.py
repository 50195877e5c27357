"""Training classifiers on labelled data, and scoring their predictions."""

MEASURE_CLASSIFIERS = ("knn", "naive-bayes")  # Any other name is a WEKA scheme.
