"""The parts of the report that record the command, the experiments and their verification on WEKA."""

import shlex
from collections.abc import Sequence

from wekabridge import __version__
from wekabridge.clustering.clusterer import format_seeds
from wekabridge.presentation import TableBlock, format_list
from wekabridge.report import Code, Section
from wekabridge.reproduction.context import MAX_VERIFIED_DOCUMENTS, ReproductionContext
from wekabridge.reproduction.keyword_pools import CUSTOM_POOL
from wekabridge.text import Weighting
from wekabridge.utils.messages import format_count

_ENGINE_DESCRIPTIONS = {
    "bridge": "real WEKA on the bridge",
    "command": "real WEKA's own command",
    "fast": "the fast engine, which follows WEKA's SimpleKMeans exactly",
}


def describe_verification(context: ReproductionContext) -> str:
    """State which engines clustered the matrices, and the result of repeating runs on WEKA."""
    verifications = [record for results in context.experiments if (record := results.manifest.get("verification"))]
    engines = {
        engine
        for results in context.experiments
        if results.store.plan.settings.method == "matrix"
        for by_seed in results.store.read_engines().values()
        for engine in by_seed.values()
    }
    engine_text = (
        f"The clusters were made by {format_list([_ENGINE_DESCRIPTIONS[engine] for engine in sorted(engines)])}."
    )
    if not verifications:
        return f"{engine_text} No run was repeated on real WEKA as a check." if "fast" in engines else engine_text
    run_count, mismatch_count = (sum(record[key] for record in verifications) for key in ("checked", "differences"))
    return (
        f"{engine_text} As a check, real WEKA {verifications[0]['weka']} repeated "
        f"{format_count(run_count, 'run')}, and "
        f"{mismatch_count or 'none'} differed. To bound WEKA's time, they were drawn at random from the matrices of "
        f"up to {MAX_VERIFIED_DOCUMENTS:,} documents (or else the smallest), and shared evenly among the corpora "
        "and pools that have any."
    )


def format_preprocessing_flags(context: ReproductionContext, default: Weighting) -> list[str]:
    """Return the command-line flags for the preprocessing settings that differ from the paper's."""
    weighting = context.weighting
    stop_words = weighting.stop_words if isinstance(weighting.stop_words, str) else "stop-words.txt"
    flags = {
        f"--weighting={weighting.scheme}": weighting.scheme != default.scheme,
        f"--language={weighting.language}": weighting.language not in (None, "english"),
        f"--stop-words={stop_words}": weighting.stop_words != default.stop_words,
        "--stem" if weighting.stem else "--no-stem": weighting.stem != default.stem,
        f"--stemmer={weighting.stemmer}": weighting.stemmer != default.stemmer,
        f"--clean={context.clean}": context.clean != "auto",
        "--keep-headers" if context.keep_headers else "--no-keep-headers": context.keep_headers is not None,
    }
    return [flag for flag, is_overridden in flags.items() if is_overridden]


def build_provenance_section(
    context: ReproductionContext, preprocessing_flags: Sequence[str], method_notes: Sequence[str]
) -> Section:
    rows = []
    for results in context.experiments:
        plan, verification = results.store.plan, results.manifest.get("verification") or {}
        rows.append(
            [
                results.folder.name,
                plan.corpora[0].documents,
                len(plan.inputs),
                plan.run_count,
                verification.get("checked"),
                verification.get("differences"),
                results.manifest["versions"]["weka"] or verification.get("weka"),
            ]
        )
    columns = ["experiment", "documents", "queries", "runs", "rerun on WEKA", "that differed", "WEKA"]
    note = "Each is a results folder beside this page. `wekabridge report FOLDER` writes a report on it."
    stop_words = () if isinstance(context.weighting.stop_words, str) else context.weighting.stop_words
    word_lists = {"keywords.txt": context.keyword_list, "stop-words.txt": stop_words}
    return Section(
        "How it was done",
        [
            *method_notes,
            *(f"{name} holds these words: {' '.join(words)}." for name, words in word_lists.items() if words),
            *(f"Left out {name}. {reason}" for name, reason in context.skipped.items()),
        ],
        [
            Code(_format_command(context, preprocessing_flags)),
            TableBlock("experiments", f"The experiments, by wekabridge {__version__}.", columns, rows, note),
        ],
    )


def _format_command(context: ReproductionContext, preprocessing_flags: Sequence[str]) -> str:
    """Return the equivalent shell command, with placeholders for its paths."""
    options: dict[str, object] = {
        "data": context.data_directory and "DATA",
        "out": "OUT",
        "corpora": ",".join(context.corpora),
        "seeds": format_seeds(context.seeds),
        "vector-seeds": format_seeds(context.vector_seeds),
        "random-state": context.random_state,
    }
    if context.paper == "thesis":
        options |= {
            "pools": ",".join(pool for pool in context.pools if pool != CUSTOM_POOL) or None,
            "keyword-list": "keywords.txt" if context.keyword_list else None,
            "queries": context.query_count,
            "engine": context.engine,
            "verify": context.verify_count,
        }
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    return shlex.join(["wekabridge", "reproduce", context.paper, *flags, *preprocessing_flags])
