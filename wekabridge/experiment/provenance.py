"""The settings and versions that produced an experiment, and the command that repeats it."""

import shlex
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from wekabridge.clustering.clusterer import format_seeds
from wekabridge.experiment.methods import get_method
from wekabridge.experiment.model import CorpusMetadata
from wekabridge.experiment.plan import Plan
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.store import Store
from wekabridge.text import Weighting
from wekabridge.utils.errors import format_flag
from wekabridge.utils.messages import format_count

STOP_WORDS_FILE, KEYWORDS_FILE = "stop-words.txt", "keywords.txt"
Rows = list[tuple[str, str | None]]  # (heading, value)


def format_repeat_command(plan: Plan) -> str | None:
    """Return a POSIX shell command, or None if the command line cannot express the plan."""
    settings, specifications = plan.settings, [measure.text for measure in plan.settings.measures]
    text_corpora = [corpus for corpus in plan.corpora if corpus.weightings]
    read_options = plan.corpora[0].reading
    if not specifications or None in specifications or len({corpus.weightings for corpus in text_corpora}) > 1:
        return None
    if any(corpus.reading != read_options for corpus in plan.corpora):
        return None
    if any(_has_custom_name(corpus, name) for corpus in text_corpora for name in corpus.named_weightings):
        return None
    options: dict[str, Any] = {
        # The label has only the name of a custom measure's file. The path would reveal the user's directory tree.
        "measures": ",".join(str(measure.label if measure.file else measure.text) for measure in settings.measures),
        **_get_input_options(settings, bool(text_corpora)),
        "seeds": format_seeds(settings.seeds),
        "n_clusters": ",".join(map(str, settings.n_clusters)) or None,
        "max_iterations": settings.max_iterations,
        "random_state": settings.random_state,
    }
    if settings.engine:
        options |= {"clusterers": list(settings.clusterers), "engine": settings.engine}
    if settings.method != "matrix":
        options |= {"method": settings.method}
    options |= _get_weighting_options(text_corpora[0]) if text_corpora else {}
    paths = (f"./{corpus.name}" if corpus.name.startswith("-") else corpus.name for corpus in plan.corpora)
    flags = (format_flag(name, value) for name, value in (options | read_options).items() if value is not None)
    return " ".join([shlex.join(["wekabridge", "run", *paths, "--out", "repeated"]), *flags])


def _get_input_options(settings: Settings, has_texts: bool) -> dict[str, Any]:
    if settings.samples:
        return {"samples": settings.samples, "sample_size": settings.sample_size}
    if isinstance(settings.queries, int):
        pool = {"keyword_list": KEYWORDS_FILE} if settings.keyword_list else {"keywords": settings.keywords}
        return {"queries": settings.queries, **pool, "query_size": settings.query_size}
    return {"query": list(settings.queries)} if settings.queries else {"whole_vocabulary": has_texts or None}


def _has_custom_name(corpus: CorpusMetadata, name: str) -> bool:
    """Return whether a weighting has another name than the command line gives it: its scheme, or its file's name."""
    weighting = corpus.get_weighting(name)
    return name != weighting.scheme if weighting else not Path(name).suffix


def _get_weighting_options(corpus: CorpusMetadata) -> dict[str, Any]:
    default = Weighting()
    first = next(filter(None, map(corpus.get_weighting, corpus.weighting_names)), default)
    options = {name: getattr(first, name) for name in ("stop_words", "stem", "stemmer")}
    options = {name: value for name, value in options.items() if value != getattr(default, name)}
    if not isinstance(first.stop_words, str):
        options["stop_words"] = STOP_WORDS_FILE
    return {"weighting": ",".join(map(str, corpus.weighting_names)), "language": first.language, **options}


def describe_experiment(store: Store) -> list[tuple[str, str]]:
    """List the settings and versions as (heading, value) rows."""
    plan, settings = store.plan, store.plan.settings
    rows = [row for corpus in plan.corpora for row in _describe_corpus(corpus)]
    labels = (measure.label + ("" if measure.is_built_in else " (your own function)") for measure in settings.measures)
    rows += [
        (plan.input_noun[1].capitalize(), _describe_inputs(plan)),
        ("Keywords", " ".join(settings.keyword_list or ())),
        ("Measures", "; ".join(labels)),
    ]
    run_counts = Counter(engine for by_seed in store.read_engines().values() for engine in by_seed.values())
    if plan.run_count:
        clusterers = [case.clusterer for case in plan.cases if case.clusterer]
        engines = "; ".join(f"{engine}: {format_count(count, 'run')}" for engine, count in run_counts.items())
        rows += [
            ("Method", get_method(settings).description.format(clusterers="; ".join(settings.clusterers))),
            ("Caveat", get_method(settings).describe_caveat(store, plan.cases)),
            ("Engine", engines if settings.engine else None),
            ("Clusters", _join_unique(clusterer.clusters or "the clusterer's own choice" for clusterer in clusterers)),
            (
                "Most iterations",
                _join_unique(clusterer.max_iterations or "the clusterer's own" for clusterer in clusterers),
            ),
            ("Seeds", format_seeds(settings.seeds) if len(settings.seeds) > 1 else str(settings.seeds[0])),
        ]
    rows += [("Random state", str(settings.random_state)), *_describe_versions(store, run_counts["fast"])]
    return [(heading, value) for heading, value in rows if value]


def _join_unique(values: Iterable[object]) -> str:
    return ", ".join(dict.fromkeys(map(str, values)))


def _describe_corpus(corpus: CorpusMetadata) -> Rows:
    classes = format_count(len(corpus.classes), "class", "classes") if corpus.classes else "no labels"
    rows: Rows = [
        ("Corpus" if corpus.weightings else "Data", corpus.name),
        ("SHA-256", corpus.hash),
        ("Documents" if corpus.weightings else "Rows", f"{corpus.documents:,}, with {classes}"),
        ("Left out", "; ".join(f"{reason}: {count:,}" for reason, count in corpus.left_out.items())),
    ]
    for first in corpus.weightings[:1]:  # A corpus's weightings differ only in their scheme.
        rows += [
            ("Stop words", first.stop_words if isinstance(first.stop_words, str) else " ".join(first.stop_words)),
            ("Stemming", f"{first.stemmer} {first.language or 'english'}".title() if first.stem else "none"),
            ("Weighting", _join_unique(corpus.weighting_names)),
        ]
    for name, value in corpus.named_weightings.items():
        rows.append((f"Weighting {name}", value if corpus.get_weighting(name) else f"vectors with SHA-256 {value}"))
    return rows


def _describe_inputs(plan: Plan) -> str:
    settings, sizes = plan.settings, _join_unique(input_.documents for input_ in plan.inputs)
    if settings.samples:
        return f"{settings.samples:,} drawn at random, each of {sizes} documents"
    if isinstance(settings.queries, int):
        pool = "the keywords below" if settings.keyword_list else f"the top {settings.keywords:,} keywords"
        return f"{settings.queries:,} drawn, each with {settings.query_size} of {pool}"
    return "; ".join(settings.queries or ["every document, with all of its terms"])


def _describe_versions(store: Store, fast_run_count: int) -> Rows:
    manifest, headings = store.read_manifest(), {"weka": "WEKA", "java": "Java"}
    rows = [(headings.get(name, name), version) for name, version in manifest["versions"].items()]
    if verification := manifest.get("verification"):
        runs = format_count(verification["checked"], "random run")
        outcome = f"{runs} repeated on WEKA {verification['weka']} and Java {verification['java']}"
        rows.append(("Verification", f"{outcome}, with {format_count(verification['differences'], 'difference')}"))
    elif fast_run_count:
        rows.append(("Verification", "none: no run was repeated on WEKA"))
    return rows
