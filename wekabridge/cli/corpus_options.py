"""The corpus argument and the term-weighting options, for every command that reads a corpus."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from typer import Argument

import wekabridge as wb
from wekabridge.datasets.options import ColumnRoles
from wekabridge.utils.options import Flag, OptionGroup

CorpusArgument = Annotated[
    str,
    Argument(
        metavar="CORPUS",
        help="A directory, archive, text file, table or ARFF file, or a name such as sample, classic4 or 20newsgroups.",
    ),
]
TextRoles = Annotated[ColumnRoles, "keep", "labels", "match_by"]
_WEIGHTING_HELP = (
    "The weighting scheme: relative-tfidf, relative-tfidf-plus-one, tfidf, tfidf-log2, log-tfidf, bm25, tf or binary. "
    "`run` and `batch` take a list, which can include files of vectors for the same documents."
)


@dataclass(frozen=True)
class WeightingOptions(OptionGroup):
    """The fields of `Weighting`, in their command-line form."""

    language: Annotated[
        str | None, Flag("The texts' language, which selects the stop words and stemmer.  [default: english]")
    ] = None
    stop_words: Annotated[
        str | None, Flag("auto (the language's list), none, or a file of words.  [default: auto]")
    ] = None
    stem: Annotated[bool | None, Flag("Apply stemming.  [default: stem]", type=bool)] = None
    stemmer: Annotated[str | None, Flag("snowball, or for English porter or lancaster.  [default: snowball]")] = None
    weighting: Annotated[str | None, Flag(f"{_WEIGHTING_HELP}  [default: relative-tfidf; cluster: log-tfidf]")] = None

    def build_weightings(self, default_scheme: str | None = None) -> list["wb.Weighting"]:
        """Return a `Weighting` for each scheme in a comma-separated list, or none if no option was specified."""
        from wekabridge.text.schemes import DEFAULT_SCHEME

        if not (arguments := self.get_specified()):
            return []
        schemes = arguments.pop("weighting", default_scheme or DEFAULT_SCHEME)
        arguments |= {"stop_words": read_stop_words(self.stop_words)} if self.stop_words is not None else {}
        names = schemes.replace(",", " ").split() or [schemes]
        return list(dict.fromkeys(wb.Weighting(scheme=name, **arguments) for name in names))

    def build_levels(self) -> list["wb.Weighting | str"]:
        """Like `build_weightings`, but also return the paths of files of vectors, for an experiment."""
        from wekabridge.experiment.settings import is_vector_file, split_weightings

        names = split_weightings(self.weighting or "")
        if not any(map(is_vector_file, names)):
            return [*self.build_weightings()]
        if all(map(is_vector_file, names)):
            self.check_applicable(["weighting"], "vectors")
        return [name if is_vector_file(name) else replace(self, weighting=name).build_weightings()[0] for name in names]

    def build_weighting(self, default_scheme: str | None = None) -> "wb.Weighting | None":
        if len(weightings := self.build_weightings(default_scheme)) > 1:
            raise wb.ParameterError(
                "This command takes one --weighting. `run` and `batch` compare several.", parameter="weighting"
            )
        return next(iter(weightings), None)


def read_stop_words(source: str) -> str | tuple[str, ...]:
    """Return `source` if it names a built-in stop list, and otherwise the lines of that file."""
    from wekabridge.text.stop_words import STOP_LISTS
    from wekabridge.utils.encoding import decode_text

    if source.strip().lower() in ("auto", "none", *STOP_LISTS):
        return source
    if not Path(source).is_file():
        raise wb.ParameterError(
            f"--stop-words takes a language, none or a file, and there is no file {source}.", parameter="stop_words"
        )
    lines = decode_text(Path(source).read_bytes(), None, source).splitlines()
    # Published lists put comments after # or |.
    return tuple(line.partition("#")[0].partition("|")[0] for line in lines)
