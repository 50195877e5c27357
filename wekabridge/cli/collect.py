from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import wekabridge as wb
from wekabridge.cli.experiment_output import show_results, summarize_results
from wekabridge.cli.options import Jobs, Json
from wekabridge.cli.terminal import show_json, show_text
from wekabridge.utils.messages import log_note

if TYPE_CHECKING:
    from wekabridge.batch import Problem


def collect(
    directory: Annotated[Path, Argument(metavar="DIR", help="A directory that `batch` wrote.")],
    report: Annotated[bool, Option(help="Write report.html.")] = True,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Validate and score the outputs of a batch. The exit status is 1 if it is incomplete."""
    results = wb.collect(directory, jobs=jobs, report=report)
    run_count, unscored_count = results.store.plan.run_count, len(results.problems)
    if as_json:
        counts = {"runs_planned": run_count, "runs_scored": run_count - unscored_count}
        show_json(summarize_results(results) | counts | {"problems": list(map(asdict, results.problems))})
    else:
        show_results(results, as_json=False)
        _show_problems(results.problems)
    if not results.complete:
        log_note(
            f"INCOMPLETE: {unscored_count:,} of {run_count:,} runs are not scored. "
            "Run run.sh again, then collect again."
            if unscored_count
            else "INCOMPLETE: a matrix is not scored. Repeat the batch command and run.sh, then collect again."
        )
        raise Exit(1)


def _show_problems(problems: Sequence["Problem"]) -> None:
    seeds_by_cause: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for problem in problems:
        seeds_by_cause[problem.state, problem.message][problem.matrix].append(problem.seed)
    titles = {problem.matrix: f"{problem.input}: {problem.condition}" for problem in problems}
    for (state, message), seeds_by_matrix in seeds_by_cause.items():
        show_text(f"\n{state.capitalize()}: {message}")
        for matrix, seeds in seeds_by_matrix.items():
            show_text(f"  {matrix}, {'seeds' if len(seeds) > 1 else 'seed'} {_format_ranges(seeds)} ({titles[matrix]})")


def _format_ranges(numbers: Sequence[int]) -> str:
    """Format [1, 2, 3, 7] as "1-3, 7"."""
    groups = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    spans = ([number for _, number in group] for _, group in groups)
    return ", ".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
