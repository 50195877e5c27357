"""Detecting the columns that hold documents."""

from collections.abc import Sequence
from statistics import fmean

from wekabridge.datasets.class_column import sort_class_names
from wekabridge.datasets.id_columns import is_id_name
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.utils.errors import InputError, build_question, format_option, select_wording

# In order of precedence.
TEXT_NAMES = ("text", "content", "contents", "body", "message", "review", "abstract", "tweet", "comment", "document")
_MIN_PROSE_WORDS = 8
_MIN_REPEATED_TEXT_WORDS = 3  # Shorter values that repeat are more likely labels, such as "very good".
_SAMPLE_TEXT_COUNT, _SAMPLE_TEXT_LENGTH = 200, 10_000


def compute_mean_word_count(source: SourceTable, name: str) -> float:
    attribute = source.get_attribute(name)
    texts = source.table.get_pool(attribute)[:_SAMPLE_TEXT_COUNT] if attribute.kind in ("string", "nominal") else ()
    return fmean([len(text[:_SAMPLE_TEXT_LENGTH].split()) for text in texts] or [0])


def is_prose_column(source: SourceTable, name: str) -> bool:
    """Whether a column holds prose, judged by its name and by the length of its values."""
    attribute = source.get_attribute(name)
    if attribute.kind not in ("string", "nominal"):
        return False
    word_count, has_text_name = compute_mean_word_count(source, name), get_name_key(name) in TEXT_NAMES
    if attribute.kind == "string" or 2 * len(attribute.values) > len(source.table):
        return has_text_name or word_count >= _MIN_PROSE_WORDS
    return has_text_name and word_count >= _MIN_REPEATED_TEXT_WORDS


def find_named_text_columns(names: Sequence[str]) -> list[str]:
    return [name for text_name in TEXT_NAMES for name in names if get_name_key(name) == text_name]


def is_corpus_header(cells: Sequence[str]) -> bool:
    return bool(find_named_text_columns(cells) and (sort_class_names(cells) or any(map(is_id_name, cells))))


def choose_text_column(source: SourceTable, candidates: Sequence[str]) -> str:
    """Return the candidate named in TEXT_NAMES, or else the only one that can hold documents."""
    if named := find_named_text_columns(candidates):
        # Only "text" is decisive: a ticket's "Comment" may accompany its "Description", and "review" may hold stars.
        threshold = 2 * compute_mean_word_count(source, named[0])
        for other in candidates if get_name_key(named[0]) != "text" else ():
            has_text_name = get_name_key(other).endswith((*TEXT_NAMES, "description"))
            if has_text_name and compute_mean_word_count(source, other) > threshold:
                answers = {format_option("text_column", name): f"to read {name!r}" for name in (other, named[0])}
                raise build_question(
                    f"{named[0]!r} in {source.name} is named like a text column, but {other!r} has more words.", answers
                )
        return named[0]
    textual = [name for name in candidates if source.get_attribute(name).kind in ("string", "nominal")]
    strings = [name for name in textual if source.get_attribute(name).kind == "string"]
    choices = [name for name in textual if is_prose_column(source, name)] or strings or textual
    if len(choices) == 1 and (strings or len(candidates) == 1):
        return choices[0]
    if not strings:
        command = select_wording(shell="`wekabridge cluster`", python="`wb.cluster`")
        hint = f"Name the texts with {format_option('text_column')}, or give {command} one unpacked table of features."
        raise InputError(f"{source.name} has no string attribute to read texts from. {hint}", parameter="text_column")
    answers = {format_option("text_column", name): f"to read {name!r}" for name in choices}
    raise build_question(f"Several columns of {source.name} could hold the texts.", answers)
