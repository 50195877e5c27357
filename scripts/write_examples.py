"""Regenerate the example files in arff/ and the command reference in docs/commands.md."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from typer.main import get_command

import wekabridge as wb
from wekabridge.cli import build_app

TEXTS = ["Crisp crust, soft crumb", "It's 50% rye {dark}", "Dark roast, bitter finish", "A soft, light roast"]
# The sections of --help that several commands have. The reference lists each once, after the commands.
SHARED_SECTIONS = (
    "Experiment options", "Measure options", "Weighting options", "Corpus options", "Table options", "Column roles",
)  # fmt: skip
REFERENCE_INTRODUCTION = """# Commands

`wekabridge COMMAND --help` prints the same options. Results go to standard output, and notes, progress and errors to
standard error. [Scripting](scripting.md) lists the exit statuses and the JSON fields."""


def write_arff_examples(directory):
    corpus = wb.load_corpus(TEXTS, labels=["bread", "bread", "coffee", "coffee"])
    for form in ("text", "vectors", "matrix"):
        wb.export(corpus, directory / f"{form}.arff", form, measure="ts-ss" if form == "matrix" else None)
    points = np.tile([[1, 1], [4, 1], [2, 4]], (4, 1)) + np.random.RandomState(0).normal(0, 0.8, (12, 2))
    labels = ["west", "east", "north"] * 4
    wb.write_arff(
        directory / "points.arff",
        points.round(2),
        relation="points",
        names=["x", "y"],
        labels=labels,
        class_attribute="kind",
    )
    wb.cluster(directory / "points.arff", seeds=1, out=directory / "points-clustered.arff")


def format_help(text):
    """Convert a help text to one line of Markdown, with flags and quoted examples as code."""
    text = re.sub(r"\[d(efault.*)\]$", r"D\1.", " ".join(text.split()))
    return re.sub(r'"[^"]*"|(?<![\w-])--?[A-Za-z][\w-]*', r"`\g<0>`", text).replace("|", r"\|")


def format_option_row(option):
    is_argument = option.param_type_name == "argument"
    names = [option.metavar or option.name.upper()] if is_argument else [*option.opts, *option.secondary_opts]
    description = option.help
    if not is_argument and "|" in (option.metavar or ""):
        choices = " or ".join(f"`{choice}`" for choice in option.metavar.split("|"))
        description = f"{choices}: {description}"
    elif not is_argument and option.metavar:
        names[-1] += f" {option.metavar}"
    if option.required:
        description += " Required."
    elif option.default is not False and option.default not in (None, "", ()):
        description += f" [default: {names[0] if option.default is True else option.default}]"
    return f"| {', '.join(f'`{name}`' for name in names).replace(' | ', '` or `')} | {format_help(description)} |"


def format_option_table(options):
    return "\n".join(["| Option | Meaning |", "|---|---|", *map(format_option_row, options)])


def group_options(command):
    """Map each shared section's title, and None for the command's own options, to the options by name."""
    sections = defaultdict(dict)
    for option in command.params:
        title = command.callback.section_titles.get(option.name)
        sections[title if title in SHARED_SECTIONS else None][option.name] = option
    return sections


def format_section_link(title, options, all_options):
    link = f"- [{title}](#{title.lower().replace(' ', '-')})"
    flags = ", ".join(f"`{option.opts[0]}`" for option in options.values())
    return link if options.keys() == all_options.keys() else f"{link}: only {flags}"


def build_command_reference():
    commands = get_command(build_app()).commands
    shared_sections = group_options(commands["run"])  # `run` has every shared option.
    blocks = [REFERENCE_INTRODUCTION]
    for name, command in commands.items():
        sections = group_options(command)
        blocks += [f"## {name}", format_help(command.help), format_option_table(sections.pop(None).values())]
        if links := [format_section_link(title, sections[title], shared_sections[title]) for title in sections]:
            blocks += ["It also takes:", "\n".join(links)]
    blocks.append("## Shared options")
    for title in SHARED_SECTIONS:
        blocks += [f"### {title}", format_option_table(shared_sections[title].values())]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    root = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent.parent
    write_arff_examples(root / "arff")
    (root / "docs").mkdir(exist_ok=True)
    (root / "docs/commands.md").write_text(build_command_reference(), encoding="utf-8")
