"""Documents and their labels, read from directories, archives and text files."""

from wekabridge.datasets.corpora.model import Corpus, describe_corpus
from wekabridge.datasets.corpora.published import find_corpus

__all__ = ["Corpus", "describe_corpus", "find_corpus"]
