import numpy as np
import pytest

import wekabridge as wb
from wekabridge.java import bridge

pytestmark = pytest.mark.weka


def write_dates(path):
    random = np.random.default_rng(1)
    dates = random.integers(10**9, size=(60, 12)).astype("datetime64[s]").astype(str)
    header = "".join(f"@attribute d{index} date\n" for index in range(12))
    rows = "".join(f"{','.join(row)},{random.choice(['a', 'b'])}\n" for row in dates)
    path.write_text(f"@relation dates\n{header}@attribute class {{a,b}}\n@data\n{rows}")
    return path


def test_classifier_on_dates_does_not_depend_on_threads(tmp_path):
    path = write_dates(tmp_path / "dates.arff")
    parallel, serial = (
        wb.cross_validate(path, f"RandomForest -I 100 -num-slots {jobs}", jobs=jobs).predictions.drop("classifier")
        for jobs in (4, 1)
    )
    assert parallel.equals(serial)


def test_clusterer_on_dates_does_not_depend_on_threads(tmp_path):
    path = str(write_dates(tmp_path / "dates.arff"))
    # NumericToNominal formats each date.
    prefix = "FilteredClusterer -F weka.filters.unsupervised.attribute.NumericToNominal -W weka.clusterers.SimpleKMeans"
    specifications = [f"{prefix} -- -N 3 -S {seed}" for seed in range(16)]
    parallel, serial = (
        list(bridge.stream_task("clustering.add_cluster", path, (60, 13), specifications, False, threads))
        for threads in (4, 1)
    )
    np.testing.assert_array_equal(parallel, serial)


def test_relational_dates_do_not_depend_on_threads(tmp_path):
    header, rows = write_dates(tmp_path / "dates.arff").read_text().split("@attribute class {a,b}\n@data\n")
    header = header.replace("\n", "\n@attribute bag relational\n", 1)
    rows = "".join(f'"{row[:-2]}"{row[-2:]}\n' for row in rows.splitlines())
    (path := tmp_path / "bags.arff").write_text(f"{header}@end bag\n@attribute class {{a,b}}\n@data\n{rows}")
    # FilteredClassifier derives Resample's seed from a formatted instance.
    classifier = (
        "RandomCommittee -I 30 -W weka.classifiers.meta.FilteredClassifier -- "
        "-F weka.filters.unsupervised.instance.Resample -W weka.classifiers.rules.ZeroR"
    )
    parallel, serial = (wb.cross_validate(path, classifier, jobs=jobs).predictions for jobs in (4, 1))
    assert parallel.equals(serial)
