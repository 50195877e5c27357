"""Assigning a role to each column of a table: class, id, text, feature, or excluded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from wekabridge.datasets.class_column import (
    RESERVED_CLASS_NAMES,
    are_group_codes,
    find_class_column,
    find_class_copies,
    find_meka_targets,
    is_cluster_attribute,
    sort_class_names,
)
from wekabridge.datasets.id_columns import find_id_columns, is_id_name, is_possible_id_name
from wekabridge.datasets.label_lists import OptionalStrings
from wekabridge.datasets.options import ColumnRoles, Requirements
from wekabridge.datasets.source_table import SourceTable, get_name_key
from wekabridge.datasets.text_columns import (
    choose_text_column,
    compute_mean_word_count,
    find_named_text_columns,
    is_prose_column,
)
from wekabridge.tables.names import select_column, select_columns
from wekabridge.utils.errors import AmbiguityError, ParameterError, WekabridgeWarning, build_question, format_option
from wekabridge.utils.messages import emit_warning

_MIN_ROWS_PER_CLASS = 3  # With fewer, many features have one value for each class by chance.
_PART_NAMES = ("split", "part")
_CONFLICTING_ROLES = {
    "keep": ("ignore", "id_column", "class_attribute"),
    "class_attribute": ("id_column",),
    "text_column": ("class_attribute", "ignore"),
}


def resolve_column(names: Sequence[str], column: str | None) -> str | None:
    """Resolve an option that takes one column's name or position, or "none"."""
    return None if str(column).lower() == "none" and column not in names else select_column(names, column)


class RoleAssignment:
    """The roles of one table's columns. Ambiguous ones get a provisional role and an entry in `questions`."""

    def __init__(self, source: SourceTable, roles: ColumnRoles, requirements: Requirements) -> None:
        self.source, self.roles, self.requirements = source, roles, requirements
        self.questions: list[AmbiguityError] = []
        names = source.reader.names  # Positions also count the empty columns, which `source.table` omits.
        self.ignored, self.kept = (
            source.indices.keys() & select_columns(names, columns) for columns in (roles.ignore, roles.keep)
        )
        self.class_column = resolve_column(names, roles.class_column)
        self.text_columns = select_columns(names, roles.text_columns)
        self.id_columns = list(filter(None, [resolve_column(names, roles.id_column) if roles.ids is None else "id"]))
        self.ambiguous_ids: list[str] = []
        self.part_column: str | None = None
        self._validate_specified_roles()

        assigned = {*self.ignored, *self.kept, *self.id_columns, *self.text_columns, self.class_column}
        self.clusters = {
            attribute.name for attribute in filter(is_cluster_attribute, source.table.attributes)
        } - assigned
        unassigned = [name for name in source.table.names if name not in assigned and name not in self.clusters]
        self.prose = [name for name in unassigned if is_prose_column(source, name) and not sort_class_names([name])]
        self._assign_texts(unassigned)
        texts = {*self.prose, *self.text_columns}
        if roles.id_column is None or self.id_columns:
            reserved = {*self.kept, *self.id_columns, *self.text_columns, self.class_column or ""}
            reserved |= {name for name in texts if not is_id_name(name)}
            ids, self.ambiguous_ids = find_id_columns(source, reserved)
            self.id_columns += ids
        if roles.class_column is None:
            self._assign_class(texts)

    def _validate_specified_roles(self) -> None:
        columns: dict[str, set[str]] = {
            "class_attribute": set(filter(None, [self.class_column])),
            "id_column": set(self.id_columns),
            "text_column": set(self.text_columns),
            "ignore": self.ignored,
            "keep": self.kept,
        }
        for parameter, names in columns.items():
            if empty := names - self.source.indices.keys():
                message = f"{format_option(parameter)} selects {min(empty)!r}, which is empty in {self.source.name}."
                raise ParameterError(message, parameter=parameter)
            for other in _CONFLICTING_ROLES.get(parameter, ()):
                if shared := names & columns[other]:
                    message = (
                        f"{format_option(parameter)} and {format_option(other)} both select "
                        f"{min(shared)!r}. Remove one."
                    )
                    raise ParameterError(message, parameter=parameter)

    @contextmanager
    def collect_question(self) -> Iterator[None]:
        try:
            yield
        except AmbiguityError as question:
            self.questions.append(question)

    def _assign_texts(self, unassigned: list[str]) -> None:
        """Decide whether the table is a corpus, and if so, which column holds its documents."""
        source, content = self.source, self.requirements.content
        if content in ("features", "labels"):
            return
        part_column = next((name for name in unassigned if get_name_key(name) in _PART_NAMES), None)
        rest = [name for name in unassigned if name != part_column and not is_id_name(name)]
        reserved = set(sort_class_names(rest))
        rest = [name for name in rest if name not in reserved]
        candidates = [name for name in rest if not is_possible_id_name(name) or name in self.prose] or rest
        if content == "either" and not self.text_columns:
            # Without prose, a table is a corpus only if its single column other than the class is a text.
            has_class = len(candidates) > 1 and not reserved and source.get_attribute(candidates[-1]).values
            first, *others = (candidates[:-1] if has_class else candidates) or [""]
            is_text = first and (source.get_attribute(first).kind == "string" or find_named_text_columns([first]))
            is_only_text = is_text and not others
            if self.kept or self.requirements.string_features:
                return
            if not (self.prose or is_only_text):
                self._check_short_texts(candidates)
                return
        self.part_column = part_column
        self.text_columns = self.text_columns or [choose_text_column(source, candidates)]

    def _check_short_texts(self, candidates: list[str]) -> None:
        """Ask whether short texts next to numeric columns are the documents or only describe the vectors."""
        source = self.source
        ambiguous = {question.column for question in source.reader.questions}  # These are strings only provisionally.
        strings = [name for name in candidates if name not in ambiguous and source.get_attribute(name).kind == "string"]
        phrases = [name for name in strings if compute_mean_word_count(source, name) > 1]
        if phrases and not self.requirements.supervised:
            answers = {format_option("text_column", name): "if that holds the documents" for name in phrases}
            answers[format_option("ignore", phrases)] = "if the numbers are vectors"
            self.questions.append(build_question(f"{source.name} has both short texts and numbers.", answers))

    def _assign_class(self, texts: set[str]) -> None:
        source, has_features = self.source, not self.text_columns
        skipped = {*self.id_columns, *self.clusters, self.part_column}
        if self.requirements.content == "labels":  # The clusters to be scored are in one of these.
            skipped |= self.ignored | {name for name in source.indices if get_name_key(name) == "cluster"}
        columns = [name for name in source.table.names if name not in skipped]
        with self.collect_question():
            self.class_column = find_class_column(source, columns, self.ignored | self.kept, texts, has_features)
        if self.requirements.regression and not self.class_column and self.roles.labels is None and not source.tag:
            self.class_column = next((name for name in columns[-1:] if name not in self.ignored | self.kept), None)

    def get_unassigned(self) -> list[str]:
        assigned = {*self.ignored, *self.id_columns, *self.text_columns, self.class_column, self.part_column}
        return [name for name in self.source.table.names if name not in assigned]

    def has_features(self) -> bool:
        """Return whether a column is unassigned, other than texts, clusters, classes and a corpus's split."""
        return bool(self.kept) or any(
            attribute.kind != "string"
            and not (
                attribute.values and (get_name_key(attribute.name) in _PART_NAMES or sort_class_names([attribute.name]))
            )
            for attribute in map(self.source.get_attribute, set(self.get_unassigned()) - {*self.prose, *self.clusters})
        )

    def find_excluded(self, labels: OptionalStrings | None) -> dict[str, str]:
        """Return the reason to exclude each column that is not a feature, unless the user specified its role."""
        source, has_class = self.source, labels is not None or self.roles.class_column is not None
        reasons = dict.fromkeys(self.clusters, "earlier clusters")
        for name, kind, *_ in source.table.attributes:
            is_term = kind == "numeric" and source.has_term_columns
            if (
                name.lower() == "cluster"
                and not is_term
                and (kind != "numeric" or are_group_codes(source.get_distinct(name)))
            ):
                reasons[name] = "earlier clusters"
            elif kind == "string" and not self.requirements.string_features:
                reasons[name] = "text"
            elif not (has_class or is_term) and get_name_key(name) in RESERVED_CLASS_NAMES:
                reasons[name] = "a target"
        reasons |= dict.fromkeys(find_meka_targets(source), "a target") | dict.fromkeys(self.id_columns, "an id")
        if labels and self.roles.labels is not None and self.roles.class_column is None and self.class_column:
            self._check_second_class(self.class_column, labels)
        candidates = [name for name in self.get_unassigned() if name not in reasons and name not in self.kept]
        if len(candidates) + len(self.kept) > 1:
            reasons |= dict.fromkeys(self._find_class_copies(candidates, labels), "a copy of the class")
            for name in (name for name in self.ambiguous_ids if name in candidates and name not in reasons):
                self.questions.append(self._ask_if_feature(name, "holds integers that may be ids", "is an id"))
        specified = {*self.ignored, *self.kept, self.class_column}
        return {name: reasons[name] for name in source.table.names if name in reasons and name not in specified}

    def _check_second_class(self, name: str, labels: OptionalStrings) -> None:
        if not sort_class_names([name]) and not find_class_copies(self.source, [name], labels):
            cause = "is the last column, as a class would be, but differs from the labels"
            self.questions.append(self._ask_if_feature(name, cause, "is a class too"))

    def _find_class_copies(self, candidates: list[str], labels: OptionalStrings | None) -> list[str]:
        """Return the copies whose names refer to the class. Ask about others, which may be perfect predictors."""
        if labels is None:
            return []
        source, class_column = self.source, self.class_column
        copies, class_key = find_class_copies(source, candidates, labels), get_name_key(class_column or "class")
        confirmed = [name for name in copies if sort_class_names([name]) or class_key in get_name_key(name)]
        if len(labels) >= _MIN_ROWS_PER_CLASS * len(set(labels) - {None}):
            for name in (name for name in copies if name not in confirmed):
                question = self._ask_if_feature(name, "has one value for each class", "repeats the class")
                if self.requirements.supervised:
                    emit_warning(f"{question} It is used as a feature, and may leak the class.", WekabridgeWarning)
                else:
                    self.questions.append(question)
        return confirmed

    def _ask_if_feature(self, name: str, cause: str, alternative: str) -> AmbiguityError:
        answers = {
            format_option("ignore", [name]): f"if it {alternative}",
            format_option("keep", [name]): "if it is a feature",
        }
        return build_question(f"{name!r} in {self.source.name} {cause}.", answers, name)
