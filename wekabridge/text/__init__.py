"""Converting a corpus to vectors: tokens, stop words, stems and term weights."""

from wekabridge.text.documents import Documents, prepare
from wekabridge.text.schemes import SCHEMES
from wekabridge.text.vocabulary import Vocabulary
from wekabridge.text.weighting import Weighting, WeightingLike

__all__ = ["SCHEMES", "Documents", "Vocabulary", "Weighting", "WeightingLike", "prepare"]
