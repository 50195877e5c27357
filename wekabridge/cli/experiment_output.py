"""Printing the results of `run` and `collect`."""

import wekabridge as wb
from wekabridge.cli.terminal import show_blocks, show_json, show_text


def summarize_results(results: "wb.Results") -> dict[str, object]:
    return {"folder": results.folder, "complete": results.complete, "summary": results.summary.to_dicts()}


def show_results(results: "wb.Results", as_json: bool) -> None:
    if as_json:
        show_json(summarize_results(results))
        return
    from wekabridge.presentation.text import wrap_paragraph
    from wekabridge.report.experiment import describe_finding

    show_blocks([results.build_overview_table()])
    if results.complete:
        show_text("\n".join(map(wrap_paragraph, describe_finding(results))))
    show_text(f"The results are in {results.folder}")
