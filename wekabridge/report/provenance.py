"""The report sections on failed cases and on how to repeat the experiment."""

from wekabridge.experiment.provenance import KEYWORDS_FILE, STOP_WORDS_FILE, describe_experiment, format_repeat_command
from wekabridge.experiment.store import Store
from wekabridge.presentation import TableBlock, capitalize_first
from wekabridge.report.blocks import Block, Code, Section, collapse_long_table


def build_failures_section(store: Store) -> Section | None:
    plan = store.plan
    rows = [
        [plan.format_condition(case.condition), case.input.name, cause] for case, cause in store.read_failures().items()
    ]
    table = TableBlock(
        "failures", "The cases that failed", ["Condition", capitalize_first(plan.input_noun[0]), "Cause"], rows
    )
    return Section("What failed", [], [collapse_long_table(table, 3)]) if rows else None


def build_provenance_section(store: Store) -> Section:
    blocks: list[Block] = []
    if command := format_repeat_command(store.plan):
        blocks.append(Code(command))
        if any(corpus.name != "sample" for corpus in store.plan.corpora):
            blocks.append(
                "Give each corpus's path where its name stands. "
                "It is the same corpus if the new report shows the same SHA-256."
            )
        for file_name, content in ((STOP_WORDS_FILE, "stop words"), (KEYWORDS_FILE, "keywords")):
            blocks += [f"Put the {content} below in {file_name}, one on each line."] if file_name in command else []
    elif store.plan.settings.measures:
        blocks.append("No command can be written from what the folder records. Give these settings to wb.run.")
    table = TableBlock("settings", "Settings and versions", ["Setting", "Value"], describe_experiment(store))
    return Section("Repeating it", [], [*blocks, table])
