"""Reproduce the TS-SS thesis: run its experiments for each corpus and keyword pool, and assemble the report."""

from wekabridge.experiment.results import Results
from wekabridge.report import Section
from wekabridge.reproduction import class_column, thesis_examples, thesis_tables
from wekabridge.reproduction.claims import build_claims_table
from wekabridge.reproduction.context import ReportContent, ReproductionContext
from wekabridge.reproduction.keyword_pools import (
    CUSTOM_POOL,
    PRINTED_KEYWORDS,
    QUERY_SIZE,
    build_query_options,
    get_pool_columns,
)
from wekabridge.reproduction.provenance import describe_verification
from wekabridge.reproduction.published import THESIS_DESCRIPTION
from wekabridge.reproduction.thesis_claims import evaluate_thesis_claims
from wekabridge.reproduction.thesis_summary import summarize_results
from wekabridge.reproduction.variants import THESIS_QUERY_COUNTS, evaluate_variants
from wekabridge.text import Documents, prepare
from wekabridge.utils.messages import mute_messages

CORPORA: tuple[str, ...] = tuple(THESIS_QUERY_COUNTS)
_TABLE_7_5_CORPORA = ("20newsgroups", "classic4", "webkb")
_TABLE_7_5_MEASURES = ("jaccard", "kl", "jensen-shannon", "pearson", "euclidean", "cosine", "ts-ss")
_PUBLISHED_VALUES_NOTE = (
    "The words of the thesis's Table 6.1 are an input: the printed pools are made from them. Every other published "
    "value is only compared with the results, and feeds none."
)
_HEADERS_NOTE = (
    "20 Newsgroups keeps its news headers, although they name the class. The thesis's keywords include nntp, so it "
    "seems to have kept them too. The clustering of whole documents drops them."
)
_CORPUS_VERSIONS_NOTE = (
    "The tweets are TweetEval's, since the thesis's sample has been withdrawn. They have no labels and no printed "
    "keywords. The public 7sectors has 4,581 documents, where the thesis says 44,500, and the public WebKB has 8,282, "
    "where it says 8,334."
)


def reproduce_thesis(context: ReproductionContext) -> ReportContent:
    query_results: dict[tuple[str, str], Results] = {}  # by (corpus, pool)
    vector_results, keyword_rows, test_case_section, test_case_claim = {}, [], None, None
    for name in context.corpora:
        if (corpus := context.try_load_corpus(name, keep_headers=name == "20newsgroups")) is None:
            continue
        documents = prepare(corpus, context.weighting)
        for pool in context.pools:
            if name in PRINTED_KEYWORDS or pool in ("computed", CUSTOM_POOL):
                columns = get_pool_columns(pool, name, documents, context.keyword_list)
                if results := _run_queries(context, name, pool, documents, columns):
                    query_results[name, pool] = results
                    keyword_rows.append(thesis_tables.build_keyword_row(name, pool, documents, columns, results))
        if name == "classic4":
            test_case_section, test_case_claim = thesis_examples.evaluate_test_case(documents) or (None, None)
        if name == "20newsgroups" and context.keep_headers is None:
            with mute_messages():  # Reload without the headers, which only the queries use.
                documents = prepare(context.try_load_corpus(name) or corpus, context.weighting)
        if name in _TABLE_7_5_CORPORA:
            vector_results[name] = context.run_vector_experiment(name, documents, _TABLE_7_5_MEASURES)
    context.verify_experiments(list(query_results.values()))

    variant_results = [
        result
        for (name, pool), results in query_results.items()
        for result in evaluate_variants(name, pool, results.spread, results.matrices, context.random_state)
    ]
    claims = evaluate_thesis_claims(variant_results, vector_results) + ([test_case_claim] if test_case_claim else [])
    class_column_rows = [
        row
        for (name, pool), results in query_results.items()
        if pool == class_column.POOL
        for row in class_column.build_rows(name, results, context.jobs)
    ]
    sections = [
        thesis_tables.build_overview_section(variant_results, context.pools) if variant_results else None,
        Section("Claims", [], [build_claims_table(claims)]),
        *thesis_tables.build_table_sections(variant_results, query_results),
        thesis_tables.build_other_measures_section(vector_results) if vector_results else None,
        test_case_section,
        thesis_tables.build_keyword_section(keyword_rows) if keyword_rows else None,
        thesis_examples.build_examples_section(),
        class_column.build_section(class_column_rows) if class_column_rows else None,
    ]
    summary = [
        THESIS_DESCRIPTION,
        *summarize_results(variant_results, claims, context.query_count, len(context.seeds)),
        *([describe_verification(context)] if any(name in PRINTED_KEYWORDS for name, _ in query_results) else []),
    ]
    method_notes = [
        _PUBLISHED_VALUES_NOTE,
        *([_HEADERS_NOTE] if context.keep_headers is None and context.clean == "auto" else []),
        _CORPUS_VERSIONS_NOTE,
    ]
    return ReportContent("The TS-SS thesis, recomputed", summary, list(filter(None, sections)), method_notes)


def _run_queries(
    context: ReproductionContext, name: str, pool: str, documents: Documents, columns: list[int]
) -> Results | None:
    if options := build_query_options(pool, documents, columns, context.query_count, context.random_state):
        return context.run_experiment(
            f"{name}-{pool}", documents, seeds=context.seeds, engine=context.engine, arff=False, **options
        )
    reason = f"The pool has {len(columns)} usable words, and no {QUERY_SIZE} of them match enough documents to cluster."
    context.record_skipped(f"{name} with {pool} keywords", reason)
    return None
