"""Benchmark the full 20 Newsgroups protocol on the fast engine: time per stage, and peak memory."""

import functools
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter

from timing import format_seconds, get_corpus_archive, print_header, print_row

PROCESS_START = time.perf_counter()
LARGE_QUERY = "write use like"


def measure_stages(title, **settings):
    from wekabridge import report, running
    from wekabridge.experiment import execution, results, selection, sources
    from wekabridge.experiment.methods import corpora

    stage_durations = Counter({"imports": time.perf_counter() - PROCESS_START})

    def instrument_function(stage, owner, name):
        original = getattr(owner, name)

        @functools.wraps(original)
        def call_and_time(*arguments, **options):
            start = time.perf_counter()
            try:
                return original(*arguments, **options)
            finally:
                stage_durations[stage] += time.perf_counter() - start

        setattr(owner, name, call_and_time)

    instrument_function("loading and weighting", sources.Sources, "load_corpora")
    instrument_function("loading and weighting", corpora, "prepare_source")
    instrument_function("matrices", selection.Selection, "compute_matrix")
    instrument_function("matrix scores", corpora, "score_matrix")
    instrument_function("k-means", execution, "_save_runs")
    instrument_function("run scores", results, "build_tables")
    instrument_function("report", report, "write_report")
    with tempfile.TemporaryDirectory() as out:
        corpus = get_corpus_archive("20newsgroups")
        sizes = running.run(corpus, out=out, engine="fast", **settings).matrices["documents"]
    total_duration = time.perf_counter() - PROCESS_START
    stage_durations["the rest"] = total_duration - stage_durations.total()
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(
        f"\n{title} ({sizes.min():,} to {sizes.max():,} documents): "
        f"{format_seconds(total_duration)}, {peak_bytes / 1e9:.2f} GB at most"
    )
    print_header("Stage", "Time", "Share")
    for stage, duration in stage_durations.items():
        print_row(stage, format_seconds(duration), f"{duration / total_duration:.0%}")


if sys.argv[1:] == ["protocol"]:
    measure_stages("20 queries", queries=20)
elif sys.argv[1:] == ["large"]:
    measure_stages(repr(LARGE_QUERY), queries=LARGE_QUERY)
else:
    for benchmark in ("protocol", "large"):  # Use separate processes, to measure each memory peak.
        subprocess.run([sys.executable, __file__, benchmark], check=True)
