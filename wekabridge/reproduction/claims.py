"""A paper's claims, evaluated under each variant of its method. The report calls a variant a "reading"."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from wekabridge.presentation import TableBlock


class Claim(NamedTuple):
    """A statement of a paper, and whether it is true for each variant and corpus. A tie counts as false."""

    text: str
    outcomes: Mapping[object, Mapping[str, bool]]  # by variant, then by corpus

    @property
    def pass_count(self) -> int:
        """The number of variants under which the claim is true for every corpus."""
        return sum(all(by_corpus.values()) for by_corpus in self.outcomes.values())

    @property
    def status(self) -> str:
        if self.pass_count:
            return "every reading" if self.pass_count == len(self.outcomes) else "some readings"
        return "no reading" if self.outcomes else "not tested"

    def format_pass_count(self) -> str:
        return f"{self.pass_count} of {len(self.outcomes)}"

    def format_corpus_pass_counts(self) -> str:
        tested = Counter(corpus for by_corpus in self.outcomes.values() for corpus in by_corpus)
        passed = Counter(corpus for by_corpus in self.outcomes.values() for corpus in by_corpus if by_corpus[corpus])
        return ", ".join(f"{corpus} {passed[corpus]} of {count}" for corpus, count in tested.items())


def build_claims_table(claims: Sequence[Claim]) -> TableBlock:
    rows = [
        [claim.text, claim.status, claim.format_pass_count(), claim.format_corpus_pass_counts()] for claim in claims
    ]
    columns = ["claim", "holds under", "readings", "readings for each corpus"]
    note = "A claim holds under a reading if it is true there of every corpus that it speaks of. A tie does not count."
    return TableBlock("claims", "The paper's claims, and the readings under which they hold.", columns, rows, note)


def is_strict_maximum(measure: str, values: Mapping[str, float]) -> bool:
    return all(values[measure] > value for name, value in values.items() if name != measure)


def is_strict_minimum(measure: str, values: Mapping[str, float]) -> bool:
    return all(values[measure] < value for name, value in values.items() if name != measure)
