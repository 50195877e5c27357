"""Recompute the TS-SS thesis or the SMTP paper, and compare the results with the published values."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from wekabridge.clustering.clusterer import Seeds, format_seeds, parse_seeds
from wekabridge.datasets.loading import load_corpus
from wekabridge.experiment.settings import KeywordList, Settings
from wekabridge.experiment.store import MANIFEST_FILE
from wekabridge.java.runtime import find_runtime
from wekabridge.presentation import TableBlock, format_list
from wekabridge.presentation.display import build_table, render_html
from wekabridge.report import write_page
from wekabridge.report.blocks import walk_blocks
from wekabridge.report.writing import REPORT_FILE
from wekabridge.reproduction import smtp, thesis
from wekabridge.reproduction.context import ReportContent, ReproductionContext
from wekabridge.reproduction.keyword_pools import BUILT_IN_POOLS, CUSTOM_POOL, PRINTED_KEYWORDS
from wekabridge.reproduction.provenance import build_provenance_section, format_preprocessing_flags
from wekabridge.text import Weighting, WeightingLike
from wekabridge.utils.errors import (
    InputError,
    ParameterError,
    format_option,
    get_choice,
    validate_choice,
    validate_integer,
)
from wekabridge.utils.files import PathLike, write_text
from wekabridge.utils.messages import log_note
from wekabridge.utils.progress import show_progress

_SETTINGS_FILE, _FORMAT_VERSION = "reproduction.json", 2
_DEFAULT_QUERY_COUNT, _DEFAULT_VERIFY_COUNT = 100, 50


class Paper(NamedTuple):
    """The function that reproduces a paper, and the paper's default settings."""

    reproduce: Callable[[ReproductionContext], ReportContent]
    corpora: Sequence[str]
    weighting: Weighting
    max_vector_seeds: int | None  # limit on the default seeds of k-means on whole documents; None for no limit


PAPERS = {
    # k-means on whole documents is the slowest step, and the thesis only cites other studies' results for it.
    "thesis": Paper(thesis.reproduce_thesis, thesis.CORPORA, Weighting(), 10),
    # This paper's corpora are distributed with stemming and stop-word removal already applied.
    "smtp": Paper(smtp.reproduce_smtp, smtp.CORPORA, Weighting(stop_words="none", stem=False), None),
}


@dataclass(frozen=True)
class Reproduction:
    """The findings and tables of `reproduce`.

    Attributes:
        report: The path of report.html.
        finding: The paragraphs of the report's summary.
        missing: The reason for each skipped corpus, or skipped keyword pool of a corpus, by name.
        tables: The report's tables by name. Each has a `caption`, `columns` and `rows`.

    Examples:
        The sample corpus substitutes for the tweets here, so the warning about its size is suppressed.

        >>> import warnings
        >>> np.savetxt("tweets.txt", wb.load_corpus("sample").texts, fmt="%s", encoding="utf-8")
        >>> with warnings.catch_warnings(action="ignore"):
        ...     result = wb.reproduce("thesis", out="thesis", data=".", corpora="tweets", queries=1)
        >>> result.tables["claims"].columns[:2]
        ['claim', 'holds under']
    """

    report: Path
    finding: list[str]  # the paragraphs of the report's summary
    missing: dict[str, str]  # the reason for each skipped corpus, or skipped pool of a corpus
    tables: dict[str, TableBlock] = field(repr=False)

    def _repr_html_(self) -> str:
        missing = (f"INCOMPLETE. {name} was left out: {reason}" for name, reason in self.missing.items())
        captions = ((name, table.caption) for name, table in self.tables.items())
        index = build_table(["name", "caption"], captions, "The keys of .tables")
        return render_html([*missing, *self.finding, index, f"The report is {self.report}"])


def reproduce(
    paper: str,
    out: PathLike,
    data: PathLike | None = None,
    *,
    corpora: str | Sequence[str] | None = None,
    pools: str | Sequence[str] | None = None,
    keyword_list: KeywordList | None = None,
    weighting: WeightingLike | None = None,
    clean: str = "auto",
    keep_headers: bool | None = None,
    engine: str | None = None,
    seeds: Seeds = 100,
    vector_seeds: Seeds | None = None,
    queries: int | None = None,
    verify: int | None = None,
    random_state: int = 0,
    jobs: int | None = None,
    progress: bool = False,
) -> Reproduction:
    """Recompute a paper's tables and figures, and compare them with its published values. Repeat the call to resume.

    Args:
        paper: "thesis" for the TS-SS thesis, or "smtp" for the comparison of SMTP.
        out: The output directory.
        data: The directory that contains the corpora. By default, those with a direct URL are downloaded.
        corpora: The corpora to use. By default, all of the paper's.
        pools: The thesis's keyword pools: "computed", "printed" and "printed-rare". By default all three, or none if
            `keyword_list` is specified.
        keyword_list: A custom keyword pool for the thesis, as words or as a file of words.
        weighting: The term weighting, as a `Weighting` or the name of a scheme. By default, as in the paper.
        clean: Which texts to strip of markup and headers: "auto", "mail", "html" or "none", as for `load_corpus`.
        keep_headers: Whether to keep mail, news and HTTP headers. By default, only for the queries of 20 Newsgroups.
        engine: The engine for the thesis's matrices: "fast" (the default), or WEKA as "bridge" or "command".
        seeds: The seeds of k-means, as a count or a list.
        vector_seeds: The seeds of k-means on whole documents. By default `seeds`, or the first ten for the thesis.
        queries: The number of queries to sample for each pool and corpus of the thesis. By default, 100.
        verify: The number of the thesis's runs to repeat on WEKA. By default 50 on the fast engine, otherwise 0.
        random_state: The seed for the queries, the shuffles and the splits.
        jobs: The number of threads. By default, one per core.
        progress: Show a progress bar.

    Returns:
        The report's path, findings and tables. A corpus that cannot be loaded is skipped, and listed in `missing`.

    Raises:
        InputError: No corpus can be loaded.

    Examples:
        `wb.reproduce("thesis", out="thesis", data="corpora")` recomputes the whole thesis. This short run
        substitutes the sample corpus for 7sectors, and suppresses the warning about its size.

        >>> import os, warnings
        >>> os.makedirs("corpora/7sectors")
        >>> sample = wb.load_corpus("sample")
        >>> _ = wb.convert({"text": sample.texts, "label": sample.labels}, "corpora/7sectors/texts.csv")
        >>> options = {"corpora": "7sectors", "pools": "computed", "queries": 1, "seeds": 1, "verify": 0}
        >>> with warnings.catch_warnings(action="ignore"):
        ...     result = wb.reproduce("thesis", out="thesis", data="corpora", **options)
        >>> result.report.name, result.missing
        ('report.html', {})
    """
    defaults, paper = get_choice("paper", paper, PAPERS), paper.strip().lower()
    thesis_arguments = {"pools": pools, "keyword_list": keyword_list, "queries": queries, "verify": verify or None}
    specified = [name for name, value in thesis_arguments.items() if value is not None]
    if paper == "smtp" and specified:
        raise _build_inapplicable_error(specified[0], "The SMTP paper has no queries and no matrices to cluster.")
    if paper == "smtp" and str(engine).lower() not in ("none", "fast"):
        raise _build_inapplicable_error("engine", "The SMTP paper does not use WEKA's k-means.")
    if data is not None and not Path(data).is_dir():
        raise InputError(
            f"{format_option('data')} must be a directory of corpora, but {data} is not one.", parameter="data"
        )
    settings = Settings.from_arguments(
        engine=engine or "fast", seeds=seeds, keyword_list=keyword_list, random_state=random_state
    )
    corpus_names = _parse_names("corpora", corpora, defaults.corpora) or list(defaults.corpora)
    is_clustered = any(name in PRINTED_KEYWORDS for name in corpus_names)
    if verify and not is_clustered:
        raise _build_inapplicable_error("verify", "The tweets have no labels and are not clustered.")
    if paper == "thesis" and not is_clustered and "printed" in str(pools).lower():
        raise _build_inapplicable_error("pools", "The thesis prints no keywords for the tweets.")
    default_verify_count = _DEFAULT_VERIFY_COUNT if is_clustered and not settings.uses_weka else 0
    pool_names = _parse_names("pools", pools, BUILT_IN_POOLS) + ([CUSTOM_POOL] if settings.keyword_list else [])
    if isinstance(weighting, str):
        weighting = replace(defaults.weighting, scheme=weighting)
    context = ReproductionContext(
        paper=paper,
        data_directory=data,
        output_directory=Path(out),
        corpora=corpus_names,
        pools=pool_names or BUILT_IN_POOLS,
        keyword_list=settings.keyword_list or (),
        weighting=weighting or defaults.weighting,
        clean=clean.strip().lower(),
        keep_headers=keep_headers,
        seeds=settings.seeds,
        vector_seeds=settings.seeds[: defaults.max_vector_seeds] if vector_seeds is None else parse_seeds(vector_seeds),
        query_count=_DEFAULT_QUERY_COUNT if queries is None else validate_integer(queries, "queries"),
        engine=str(settings.engine),
        verify_count=default_verify_count if verify is None else validate_integer(verify, "verify", minimum=0),
        random_state=settings.random_state,
        jobs=jobs,
    )
    # Validate `clean` now. Later, an invalid value would be reported as a missing corpus.
    load_corpus(["a text"], clean=clean, keep_headers=bool(keep_headers))
    if context.verify_count or paper == "smtp" or settings.uses_weka:
        find_runtime()  # Fail before the computation if Java is unusable.
    _initialize_output_directory(context)
    with show_progress(progress):
        title, summary, sections, method_notes = defaults.reproduce(context)
        _require_any_corpus(context)
        if flags := format_preprocessing_flags(context, defaults.weighting):
            summary.insert(1, f"This run departs from the paper's preprocessing, with {' '.join(flags)}.")
        sections.append(build_provenance_section(context, flags, method_notes))
        warning = f"INCOMPLETE: {format_list(list(context.skipped))} could not be had." if context.skipped else ""
        report_path = write_page(context.output_directory, title, summary, sections, figures=True, warning=warning)
    tables = {block.name: block for block in walk_blocks(sections) if isinstance(block, TableBlock) and block.name}
    return Reproduction(report_path, summary, context.skipped, tables)


def _require_any_corpus(context: ReproductionContext) -> None:
    """Raise InputError if every corpus was skipped, so that an empty report neither succeeds nor replaces another."""
    if all(name in context.skipped for name in context.corpora):
        if not any(context.output_directory.glob(f"*/{MANIFEST_FILE}")):
            (context.output_directory / _SETTINGS_FILE).unlink()  # It would reject a retry with other corpora.
        raise InputError(
            f"Nothing was recomputed, because no corpus could be loaded ({', '.join(context.corpora)}). "
            f"Set {format_option('data')} to a directory that contains at least one.",
            parameter="data",
        )


def _build_inapplicable_error(parameter: str, reason: str) -> ParameterError:
    return ParameterError(f"{reason} Omit {format_option(parameter)}.", parameter=parameter)


def _parse_names(parameter: str, value: str | Iterable[str] | None, choices: Sequence[str]) -> list[str]:
    """Validate the names in `value`, and return them without duplicates, in the order of `choices`."""
    names = value.replace(",", " ").split() if isinstance(value, str) else value or ()
    return sorted({validate_choice(parameter, name, choices) for name in names}, key=choices.index)


def _initialize_output_directory(context: ReproductionContext) -> None:
    """Write the settings file, unless the directory contains another report or conflicting settings."""
    directory = context.output_directory
    settings_path = directory / _SETTINGS_FILE
    settings = {
        "format": _FORMAT_VERSION,
        "paper": context.paper,
        "seeds": format_seeds(context.seeds),
        "vector_seeds": format_seeds(context.vector_seeds),
        "queries": context.query_count,
        "random_state": context.random_state,
        "clean": context.clean,
        "corpora": context.corpora,
        "pools": context.pools,
        "weighting": asdict(context.weighting),
        "keep_headers": context.keep_headers,
        "keyword_list": context.keyword_list,
    }
    hint = f"Specify a different {format_option('out')}."
    if settings_path.exists():
        stored = json.loads(settings_path.read_bytes())
        if conflict := _find_conflict(stored, settings):
            raise ParameterError(f"{directory} contains another reproduction: {conflict}. {hint}", parameter="out")
        if "format" not in stored:
            log_note(f"Release 0.1.0 made {directory}. Its experiments stay, and its page and tables are recomputed.")
    elif (directory / MANIFEST_FILE).exists() or (directory / REPORT_FILE).exists():
        raise ParameterError(f"{directory} contains a report that would be overwritten. {hint}", parameter="out")
    write_text(settings_path, json.dumps(settings, indent=2) + "\n")


def _find_conflict(stored: dict[str, Any], requested: dict[str, Any]) -> str | None:
    """Describe the first conflicting setting. Corpora and pools may be added, but the tables must not lose any."""
    # Release 0.1.0 stored None for the default query count. Its experiments have other names, and are preserved.
    conflicts = {
        f"its {key} is {stored.get(key)}": stored.get(key) not in (None, requested[key])
        for key in ("paper", "seeds", "vector_seeds", "queries", "random_state", "clean")
    }
    if stored.get("format") == _FORMAT_VERSION:
        conflicts |= {
            f"its {format_option('keep_headers')} differs": stored["keep_headers"] != requested["keep_headers"],
            "its preprocessing differs": Weighting(**stored["weighting"]) != Weighting(**requested["weighting"]),
            "its keyword list differs": stored["keyword_list"] not in ([], list(requested["keyword_list"])),
        }
    conflicts |= {
        f"it includes {name}": name not in requested[key]
        for key in ("corpora", "pools")
        for name in stored.get(key, ())
    }
    return next((description for description, is_conflict in conflicts.items() if is_conflict), None)
