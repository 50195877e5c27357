"""The arguments of `load_dataset`: how to read a source, and which role each column has."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias, Union

from wekabridge.tables.options import Columns, TableOptions
from wekabridge.utils.errors import ParameterError, format_option, validate_choice
from wekabridge.utils.files import PathLike
from wekabridge.utils.options import Flag, OptionGroup

if TYPE_CHECKING:
    from wekabridge.arff import Table

Labels: TypeAlias = Union[PathLike, "Table", Mapping[Any, Hashable], Iterable[Any]]
"""A file, a data frame, a sequence, or a mapping from id to label."""

_LAYOUTS = "folders, prefixes, files, labelled-lines, label-last, fasttext, lines, class-files, smart or table"
_CHOICES = {
    "layout": _LAYOUTS.replace(" or", ",").split(", "),
    "clean": ("auto", "none", "mail", "html"),
    "match_by": ("id", "position"),
    "several_labels": ("first", "combine", "skip", "keep"),
}
LABEL_INDICES = {"labelled-lines": 0, "label-last": -1}
"""The layouts that have a label on each line, and the index of its column."""


def _normalize_choices(group: OptionGroup) -> None:
    """Validate the options that have fixed choices, and convert their values to lower case."""
    for name, value in group.get_specified().items():
        if name in _CHOICES:
            object.__setattr__(group, name, validate_choice(name, value, _CHOICES[name]))


@dataclass(frozen=True)
class ReadOptions(TableOptions):
    """How to read any source: the options of a table, and those of a corpus."""

    layout: Annotated[str | None, Flag(f"The corpus layout: {_LAYOUTS}.  [default: detected]")] = None
    class_level: Annotated[
        int | None, Flag("Which directory of a path is the class, counting from 1.  [default: detected]", type=int)
    ] = None
    include: Annotated[str | None, Flag("Read only the files that match.", "GLOB")] = None
    exclude: Annotated[str | None, Flag("Exclude the files that match.", "GLOB")] = None
    all_files: Annotated[bool, Flag("Also read hidden, backup and README files.", type=bool)] = False
    clean: Annotated[
        str | None,
        Flag(
            "auto strips markup and headers from detected mail and HTML. mail or html forces that format, "
            "and none strips nothing.  [default: auto]"
        ),
    ] = None
    keep_headers: Annotated[bool, Flag("Keep mail, news and HTTP headers.", type=bool)] = False

    def __post_init__(self) -> None:
        super().__post_init__()
        _normalize_choices(self)
        if self.class_level is not None and self.class_level < 1:
            message = f"{format_option('class_level')} must be at least 1, got {self.class_level}."
            raise ParameterError(message, parameter="class_level")

    @classmethod
    def from_table_options(cls, options: TableOptions | None) -> Self:
        return cls(**(options.get_specified() if options else {}))

    def to_table_options(self) -> TableOptions:
        return TableOptions.from_arguments(vars(self))


TABLE_OPTIONS = frozenset(field.name for field in fields(TableOptions))
CORPUS_OPTIONS = frozenset(field.name for field in fields(ReadOptions)) - TABLE_OPTIONS


@dataclass(frozen=True)
class Requirements:
    """What the caller of `load_dataset` can use."""

    content: Literal["features", "texts", "either", "labels"] = "either"
    supervised: bool = False  # A feature may then predict the class perfectly.
    regression: bool = False  # A last numeric column can then be the class.
    string_features: bool = False  # WEKA will tokenize a table's texts itself.
    allows_unused_columns: bool = False  # A supervised caller then gets the texts of a table that has more columns.
    clustering: bool = False  # A table is a corpus only if it has no features, and unlabelled texts are kept.


FEATURES, TEXTS, EITHER = Requirements("features"), Requirements("texts"), Requirements("either")


@dataclass(frozen=True)
class ColumnRoles(OptionGroup):
    """Which columns hold the class, the ids and the texts. A role that is None is inferred from the table."""

    class_attribute: Annotated[
        str | None,
        Flag("The class column's name or position, or none.  [default: by name, or the last if nominal]", "COLUMN"),
    ] = None
    labels: Annotated[Labels | None, Flag("A file of class labels: a table, or one label per line.", "FILE", Path)] = (
        None
    )
    label_column: Annotated[
        str | None, Flag("The class column of --labels. Without --labels, the same as --class.", "COLUMN")
    ] = None
    id_column: Annotated[str | None, Flag("The column of row ids, or none.  [default: by name]", "COLUMN")] = None
    text_column: Annotated[
        str | Sequence[str] | None,
        Flag("The column of texts. Repeat it to join several.  [default: by name]", "COLUMN", list[str]),
    ] = None
    match_by: Annotated[
        str | None, Flag("How --labels are matched to rows.  [default: id, if both have ids]", "id|position")
    ] = None
    ignore: Annotated[Columns | None, Flag("Columns to exclude, such as age or 1-3,last.", "COLUMNS", list[str])] = None
    keep: Annotated[
        Columns | None, Flag("Columns to use as features, overriding role detection.", "COLUMNS", list[str])
    ] = None
    exact_labels: Annotated[bool, Flag("Keep labels such as Sport and sport distinct.", type=bool)] = False
    several_labels: Annotated[
        str | None, Flag("The policy for rows with several labels.", "first|combine|skip|keep")
    ] = None
    ids: Iterable[object] | None = None  # for data in memory

    def __post_init__(self) -> None:
        _normalize_choices(self)
        if self.labels is None and self.label_column is not None and self.class_column != self.label_column:
            first, second = (
                format_option("class_attribute", self.class_attribute),
                format_option("label_column", self.label_column),
            )
            raise ParameterError(f"{first} conflicts with {second}. Remove one.", parameter="label_column")
        if self.labels is None and self.match_by is not None:
            raise ParameterError(
                f"{format_option('match_by')} requires {format_option('labels')}.", parameter="match_by"
            )

    @property
    def class_column(self) -> str | None:
        """The class column of the data, from `class_attribute` or its synonym `label_column`."""
        return self.class_attribute or (self.label_column if self.labels is None else None)

    @property
    def text_columns(self) -> list[str]:
        return [self.text_column] if isinstance(self.text_column, str) else list(dict.fromkeys(self.text_column or ()))
