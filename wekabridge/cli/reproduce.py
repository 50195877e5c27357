from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import fill
from typing import Annotated, Any

from typer import Argument, Option

import wekabridge as wb
from wekabridge.cli.corpus_options import read_stop_words
from wekabridge.cli.options import SEEDS_HELP, Jobs, Json, RandomState, select_arguments
from wekabridge.cli.terminal import show_json, show_text
from wekabridge.utils.errors import get_choice
from wekabridge.utils.options import Flag, OptionGroup

_PAPER_DEFAULT = "  [default: as in the paper]"


@dataclass(frozen=True)
class _WeightingOverrides(OptionGroup):
    weighting: Annotated[str | None, Flag(f"The weighting scheme.{_PAPER_DEFAULT}")] = None
    language: Annotated[str | None, Flag("The language of the stop words and stemmer.  [default: english]")] = None
    stop_words: Annotated[str | None, Flag(f"auto, none, or a file of words.{_PAPER_DEFAULT}")] = None
    stem: Annotated[bool | None, Flag(f"Apply stemming.{_PAPER_DEFAULT}", type=bool)] = None
    stemmer: Annotated[str | None, Flag("snowball, porter or lancaster.  [default: snowball]")] = None

    def build_weighting(self, paper: str) -> "wb.Weighting":
        """Return the weighting of `paper`, with the specified options replaced."""
        from wekabridge.reproduction import PAPERS

        default = get_choice("paper", paper, PAPERS).weighting
        changes: dict[str, Any] = self.get_specified() | {"stop_words": default.stop_words}
        if self.stop_words or (self.language and default.stop_words != "none"):
            stop_words = read_stop_words(self.stop_words or "auto")
            changes["stop_words"] = wb.Weighting(stop_words, language=self.language).stop_words
        return replace(default, scheme=changes.pop("weighting", default.scheme), **changes)


def reproduce(
    paper: Annotated[str, Argument(help="thesis for the TS-SS thesis, or smtp for the comparison of SMTP.")],
    *,
    data: Annotated[
        Path | None, Option(help="A directory of the corpora, as archives or extracted.  [default: download them]")
    ] = None,
    out: Annotated[Path, Option(help="The output directory. Repeat the command to resume.")],
    corpora: Annotated[
        str | None, Option(help="A comma-separated list of the corpora to use.  [default: all of the paper's]")
    ] = None,
    pools: Annotated[
        str | None,
        Option(help="The thesis's keyword pools.  [default: computed,printed,printed-rare, or only --keyword-list]"),
    ] = None,
    keyword_list: Annotated[Path | None, Option(help="A file of words to sample the thesis's queries from.")] = None,
    weighting_overrides: _WeightingOverrides,
    clean: Annotated[str, Option(help="The markup and headers to remove: auto, mail, html or none.")] = "auto",
    keep_headers: Annotated[bool | None, Option(help=f"Keep mail, news and HTTP headers.{_PAPER_DEFAULT}")] = None,
    engine: Annotated[
        str | None, Option(help="The engine for the thesis's matrices: fast, bridge or command.  [default: fast]")
    ] = None,
    seeds: Annotated[str, Option(help=SEEDS_HELP)] = "100",
    vector_seeds: Annotated[
        str | None, Option(help="Seeds for k-means on whole documents.  [default: --seeds; its first 10 for thesis]")
    ] = None,
    queries: Annotated[
        int | None, Option(help="The number of random queries for each pool and corpus.  [default: 100]")
    ] = None,
    verify: Annotated[
        int | None, Option(help="The number of random runs to repeat on WEKA.  [default: 50 on the fast engine]")
    ] = None,
    random_state: RandomState = 0,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Recompute a paper's tables and figures, and compare them with its published values."""
    result = wb.reproduce(
        **select_arguments(locals(), exclude={"as_json"}), weighting=weighting_overrides.build_weighting(paper)
    )
    if as_json:
        tables = {
            name: [dict(zip(table.columns, row, strict=True)) for row in table.rows]
            for name, table in result.tables.items()
        }
        show_json({"report": result.report, "finding": result.finding, "missing": result.missing, "tables": tables})
        return
    show_text("\n\n".join(fill(paragraph, 100, break_on_hyphens=False) for paragraph in result.finding) + "\n")
    if result.missing:
        show_text(f"INCOMPLETE. These were left out: {', '.join(result.missing)}.")
    show_text(f"The report is {result.report}")
