"""Term vectors as an ARFF table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wekabridge.arff import Table, as_table
from wekabridge.java.command import ADDED_ATTRIBUTE
from wekabridge.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


def build_vector_table(
    vocabulary: Vocabulary, weights: "csr_matrix", labels: Sequence[str] | None = None, relation: str = "vectors"
) -> Table:
    """Build a sparse table with one attribute per term, followed by the class.

    The term "cluster" is renamed, because WEKA's AddCluster filter adds an attribute of that name.
    """
    table = as_table(weights, relation=relation, names=vocabulary.terms, labels=labels, sparse=True)
    return table.reserve_names(ADDED_ATTRIBUTE) if ADDED_ATTRIBUTE in vocabulary.terms else table
