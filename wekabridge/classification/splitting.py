"""Splitting a corpus into a training set and a test set, with no leakage from the test set."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from wekabridge.datasets.corpora import Corpus, describe_corpus
from wekabridge.datasets.loading import CorpusLike, load_corpus
from wekabridge.datasets.new_data import match_spellings
from wekabridge.datasets.options import ColumnRoles
from wekabridge.tables.names import format_quoted_list
from wekabridge.text import Documents, Weighting, WeightingLike, prepare
from wekabridge.utils.errors import (
    InputError,
    LeftOutWarning,
    ParameterError,
    WekabridgeWarning,
    format_option,
    validate_integer,
)
from wekabridge.utils.messages import emit_warning, format_count, log_note
from wekabridge.utils.randomness import create_rng

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

DEFAULT_TRAIN_FRACTION = 1 / 3
TEST_SET_DESCRIPTION = "the given test set"
PREDEFINED_SPLIT_DESCRIPTION = "the corpus's own training and test parts"


@dataclass(frozen=True, eq=False)
class TrainTestSplit:
    """Both weight matrices use the vocabulary and the idf of the training set."""

    description: str
    left_out: dict[str, int]  # the number of excluded documents, by reason
    training_ids: list[str] = field(repr=False)
    training_labels: list[str] = field(repr=False)
    training_weights: csr_matrix
    test_ids: list[str] = field(repr=False)
    test_labels: list[str] | None = field(repr=False)
    test_weights: csr_matrix


def prepare_all_documents(corpus: CorpusLike | Documents, weighting: WeightingLike | None) -> Documents:
    """Like `prepare`, but keep empty documents, so that test accuracy is not overestimated."""
    if isinstance(corpus, Documents):
        prepared = prepare(corpus, weighting)
        if prepared.corpus is None or len(prepared.corpus) == len(prepared):
            return prepared
        corpus, weighting = prepared.corpus, prepared.weighting
    loaded, weighting = load_corpus(corpus), Weighting.from_argument(weighting)
    counts, terms = weighting.count_terms(loaded.texts)
    return Documents(
        loaded.name,
        loaded.ids,
        loaded.labels,
        loaded.parts,
        loaded.texts,
        loaded.left_out,
        terms,
        counts,
        weighting,
        loaded.reading,
        loaded,
    )


def prepare_training_documents(corpus: CorpusLike | Documents, weighting: WeightingLike | None) -> Documents:
    """Call `prepare_all_documents`. If `corpus` was not yet prepared, also check its language and log its size."""
    documents = prepare_all_documents(corpus, weighting)
    if not isinstance(corpus, Documents):
        documents.weighting.check_language(documents.texts or [], documents.name)
        log_note(describe_corpus(documents.name, len(documents), documents.labels))
    return documents


def require_labels(corpus: Corpus | Documents, class_parameter: str) -> None:
    if corpus.labels is None:
        raise InputError(
            f"{corpus.name} has no labels. Put each class in its own directory, "
            f"or name a table's class column with {format_option(class_parameter)}.",
            parameter=class_parameter,
        )


def validate_split_options(has_test: bool, has_parts: bool, train_fraction: float | None, random_state: int) -> None:
    if has_test and train_fraction is not None:
        raise ParameterError(
            f"Give {format_option('test')} or {format_option('train_fraction')}, not both.", parameter="train_fraction"
        )
    if random_state and train_fraction is None and (has_test or has_parts):
        raise ParameterError(
            f"{format_option('random_state')} does not apply to "
            f"{TEST_SET_DESCRIPTION if has_test else PREDEFINED_SPLIT_DESCRIPTION}. Remove it.",
            parameter="random_state",
        )


def split_corpus(
    corpus: CorpusLike | Documents,
    test: CorpusLike | Documents | None = None,
    train_fraction: float | None = None,
    random_state: int = 0,
    weighting: WeightingLike | None = None,
) -> TrainTestSplit:
    """Use `test` if given, else the corpus's predefined parts unless `train_fraction` is given, else a random split."""
    corpus = corpus if isinstance(corpus, Documents) else load_corpus(corpus)
    require_labels(corpus, "label_column")
    validate_split_options(test is not None, corpus.parts is not None, train_fraction, random_state)
    if test is not None:
        training = prepare(corpus, weighting)
        test_documents = prepare_all_documents(test, training.weighting)
        excluded = dict(Counter(training.left_out) + Counter(test_documents.left_out))
        return _build_split(TEST_SET_DESCRIPTION, excluded, training, test_documents)
    if train_fraction is None and corpus.parts is not None:
        documents = prepare_training_documents(corpus, weighting)
        training_mask, description = np.array(documents.parts) == "train", PREDEFINED_SPLIT_DESCRIPTION
    else:
        documents = prepare(corpus, weighting)
        training_mask, description = sample_stratified(documents.labels or [], train_fraction, random_state)
    return _build_split(
        description, documents.left_out, _select_rows(documents, training_mask), _select_rows(documents, ~training_mask)
    )


def _select_rows(documents: Documents, mask: np.ndarray) -> Documents:
    return replace(
        documents,
        ids=list(compress(documents.ids, mask)),
        labels=list(compress(documents.labels or (), mask)),
        parts=None,
        texts=None,
        counts=documents.counts[mask],
        corpus=None,
    )


def sample_stratified(labels: list[str], train_fraction: float | None, random_state: int) -> tuple[np.ndarray, str]:
    """Return a mask of the training rows, and a description of the split.

    Each class's training count is rounded to the nearest integer, with at least one row in each set.
    """
    fraction = DEFAULT_TRAIN_FRACTION if train_fraction is None else train_fraction
    if not 0 < fraction < 1:
        raise ParameterError(
            f"{format_option('train_fraction')} must be above 0 and below 1, such as 0.7, not {fraction}.",
            parameter="train_fraction",
        )
    seed = validate_integer(random_state, "random_state", 0, math.inf)
    class_sizes = Counter(labels)
    if singletons := sorted(label for label, size in class_sizes.items() if size == 1):
        raise InputError(
            f"A class with one example is too small to split into a training and a test set: "
            f"{format_quoted_list(singletons)}. "
            "Add examples, remove the class, or give a separate test set."
        )
    quotas = {label: min(max(int(size * fraction + 0.5), 1), size - 1) for label, size in class_sizes.items()}
    training_mask = np.zeros(len(labels), bool)
    for row in create_rng(seed, "split").permutation(len(labels)):
        training_mask[row] = quotas[labels[row]] > 0
        quotas[labels[row]] -= 1
    return training_mask, f"a stratified draw of {fraction:.1%} to train, random state {random_state}"


def _build_split(description: str, excluded: dict[str, int], training: Documents, test: Documents) -> TrainTestSplit:
    if not test.ids or len(training.classes) < 2:
        raise InputError(
            "Classification needs at least 2 training classes and 1 test document, "
            f"not {len(training.classes):,} and {len(test.ids):,}."
        )
    # Even an all-zero column changes Pearson and KL, so terms that occur only in the test set get no column.
    vocabulary = training.fitted_vocabulary
    training_weights, test_weights = (
        vocabulary.transform_counts(part.counts, part.vocabulary) for part in (training, test)
    )
    is_nonzero = np.diff(training_weights.indptr) > 0
    if not is_nonzero.any():
        raise InputError(
            f"Every training document has the same terms, so all weights are 0. "
            f"Give {format_option('weighting', 'tf')}.",
            parameter="weighting",
        )
    if zero_count := int((~is_nonzero).sum()):
        excluded = excluded | {"training documents whose terms all weigh 0": zero_count}
        emit_warning(
            f"Left out: {format_count(zero_count, 'training document')} with no term of any weight.", LeftOutWarning
        )
    ids, labels = list(compress(training.ids, is_nonzero)), list(compress(training.labels or (), is_nonzero))
    if unknown_count := int(np.count_nonzero(np.diff(test_weights.indptr) == 0)):
        emit_warning(
            f"The most frequent training class is given to {format_count(unknown_count, 'test document')} with no "
            f"known term.",
            WekabridgeWarning,
        )
    test_labels = test.labels and match_spellings(
        test.labels, sorted(set(labels)), ColumnRoles.from_arguments(test.reading)
    )
    if unseen := sorted(set(test_labels or ()) - set(labels)):
        emit_warning(
            f"No training document has these labels, so their test documents all count as wrong: "
            f"{format_quoted_list(unseen)}.",
            WekabridgeWarning,
        )
    return TrainTestSplit(
        description, excluded, ids, labels, training_weights[is_nonzero], test.ids, test_labels, test_weights
    )
