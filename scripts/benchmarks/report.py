"""Benchmark the report's overhead on a fast run of 20 queries, and on a sweep. Usage: report.py [CORPUS...]"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import format_seconds, get_corpus_archive, measure_best_time, print_header, print_row

import wekabridge as wb
from wekabridge.report import write_report

SWEEP_OPTIONS = ("--weighting", "tf,relative-tfidf", "-N", "2,4")


def run_command(*arguments):
    subprocess.run([sys.executable, "-m", "wekabridge", *map(str, arguments)], check=True, capture_output=True)


def time_report_in_process(results):
    """Time the report as `run` writes it, with the scores already computed. Exclude the import of Matplotlib."""
    _ = results.runs
    return measure_best_time(partial(write_report, results), 2)


print_header("Experiment", "Fast run", "Its page and tables", "`report --no-figures`", "`report`", "Page")
corpus_names = sys.argv[1:] or ["sample", "classic4", "20newsgroups"]
for name, options in [*((name, ()) for name in corpus_names), (corpus_names[:2][-1], SWEEP_OPTIONS)]:
    corpus = name if name == "sample" else get_corpus_archive(name)
    with tempfile.TemporaryDirectory() as directory:
        run_time = measure_best_time(
            partial(run_command, "run", corpus, "--queries", 20, "--engine", "fast", *options, "--out", directory), 1
        )
        in_process_time = time_report_in_process(wb.Results(directory))
        no_figures_time = measure_best_time(partial(run_command, "report", directory, "--no-figures"), 1)
        report_time = measure_best_time(partial(run_command, "report", directory), 1)
        page_bytes = Path(directory, "report.html").stat().st_size
    title = f"{name}, 2 weightings and 2 values of N" if options else name
    print_row(
        title,
        *map(format_seconds, (run_time, in_process_time, no_figures_time, report_time)),
        f"{page_bytes / 1e6:.2g} MB",
    )
