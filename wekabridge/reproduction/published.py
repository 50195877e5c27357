"""The papers' descriptions and published values. The values are compared with results, and are never an input."""

import tomllib
from importlib.resources import files

_PUBLISHED = tomllib.loads(files(__package__).joinpath("published.toml").read_text("utf-8"))
THESIS_TABLES, SMTP_TABLES = _PUBLISHED["thesis"], _PUBLISHED["smtp"]

THESIS_DESCRIPTION = (
    "TS-SS is a distance between two documents that depends on the angle between their vectors, on how far apart they "
    "are, and on their lengths. The thesis that proposes it has a conference version (Heidarian and Dinneen, IEEE "
    "BigDataService 2016). It picks three keywords, takes the documents that hold any of them, computes the matrix of "
    "a measure between those documents, and clusters the matrix's rows with WEKA's k-means. It reports that TS-SS "
    "gives purer clusters than cosine similarity and Euclidean distance."
)
SMTP_DESCRIPTION = (
    "SMTP is a similarity between two documents that rewards the terms they share and penalises those that only one "
    'of them holds. Lin, Jiang and Lee proposed it in "A Similarity Measure for Text Classification and Clustering" '
    "(IEEE Transactions on Knowledge and Data Engineering 26(7), 2014). The paper recomputed here is Masuma and "
    'Losarwar\'s "A Similarity Measure for Text Processing" (IJREAM, 2016). It compares SMTP with cosine similarity '
    "and Euclidean distance in k-NN, naive Bayes and k-means, and reports that SMTP does best."
)
