"""The command line, which parses options and calls the public functions."""

import glob
import os
import signal
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from wekabridge import __version__
from wekabridge.cli import failures
from wekabridge.cli.option_groups import expand_option_groups
from wekabridge.cli.streams import STREAM_PARAMETERS, redirect_streams
from wekabridge.cli.terminal import Terminal, get_terminal, use_terminal
from wekabridge.utils.errors import Interface
from wekabridge.utils.files import remove_process_temp_files, remove_stale_temp_files
from wekabridge.utils.outcome import Outcome, get_outcome, use_outcome
from wekabridge.utils.path_validation import validate_paths

# Each command is the function `NAME` in the module `wekabridge.cli.NAME`.
COMMANDS = (
    "run", "report", "reproduce", "batch", "collect",
    "export", "convert", "cluster", "score",
    "similar", "classify", "predict", "show", "weka", "doctor",
)  # fmt: skip
# For these commands --out is a directory, which they validate against their corpora and its existing contents.
_DIRECTORY_COMMANDS = ("run", "batch", "reproduce")
_SCRIPT_OPTIONS = ("as_json", "keep_going", "quiet", "format")
_TERMINATION_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


class _ValidatedCommand(TyperCommand):
    """Applies the script options, and rejects a repeated single-value option or an output that is also an input."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        titles = getattr(self.callback, "section_titles", {}) | dict.fromkeys(_SCRIPT_OPTIONS, "Script options")
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                title = titles.get(parameter.name, f"{parameter.param_type_name.capitalize()}s")
                sections.setdefault(title, []).append(record)
        for title in sorted(filter(sections.get, sections), key="Script options".__eq__):
            with formatter.section(title):
                formatter.write_dl(sections[title])

    def invoke(self, ctx: Any) -> Any:
        if ctx.params["quiet"]:
            get_terminal().silence()
        get_outcome().keep_going = ctx.params.get("keep_going", False)
        if self.name not in STREAM_PARAMETERS:
            return super().invoke(ctx)
        with redirect_streams(self.name, ctx.params):
            return super().invoke(ctx)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, occurrences = self.make_parser(ctx).parse_args(list(args))
        remaining_args = super().parse_args(ctx, args)
        for parameter, count in Counter(occurrences).items():
            is_switch = getattr(parameter, "is_flag", False) and not parameter.secondary_opts
            if count > 1 and not (parameter.multiple or is_switch):
                names = "/".join(parameter.opts + parameter.secondary_opts)
                ctx.fail(f"{names} takes one value, but was given {count} times. Give it once.")
        if os.name == "nt" and self.name != "weka":  # Windows shells leave wildcards to the program.
            for name in (parameter.name for parameter in self.params if parameter.nargs == -1):
                ctx.params[name] = [path for item in ctx.params[name] or () for path in _expand_wildcards(str(item))]
        if self.name not in _DIRECTORY_COMMANDS:
            validate_paths(ctx.params, writes_labels=self.name == "export")
        return remaining_args


def _expand_wildcards(pattern: str) -> list[str]:
    """Expand * and ?, which no Windows file name contains. Return a pattern that matches nothing unchanged."""
    return sorted(glob.glob(pattern.replace("[", "[[]"))) or [pattern]  # noqa: PTH207


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"wekabridge {__version__}")
        raise typer.Exit


def _declare_global_options(
    version: Annotated[bool, typer.Option("--version", help="Print the version.", callback=_print_version)] = False,
) -> None:
    """Document-similarity experiments on WEKA, and exact ARFF import and export."""


def _build_script_parameters(command: str) -> list[Parameter]:
    """Return the options that `_ValidatedCommand` applies, so that no command declares them."""
    quiet = typer.Option("--quiet", help="Print no notes or progress. Warnings and errors are still printed.")
    parameters = [Parameter("quiet", Parameter.KEYWORD_ONLY, default=False, annotation=Annotated[bool, quiet])]
    if command in STREAM_PARAMETERS:
        format_help = f"The format of standard output, as a file suffix.  [default: {STREAM_PARAMETERS[command][-1]}]"
        annotation = Annotated[str | None, typer.Option(metavar="SUFFIX", help=format_help)]
        parameters.append(Parameter("format", Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


def build_app(commands: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_declare_global_options)
    for name in commands:
        module = import_module(f"wekabridge.cli.{name}")
        command = expand_option_groups(getattr(module, name), _build_script_parameters(name))
        app.command(name, cls=_ValidatedCommand, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(command)
    return app


def _exit_on_signal(signal_number: int, _frame: object) -> None:
    for number in _TERMINATION_SIGNALS:  # A second signal must not interrupt the cleanup.
        signal.signal(number, lambda *_: None)
    sys.exit(128 + signal_number)


def _build_json(outcome: Outcome, error: BaseException | None, wraps_list: bool) -> Any:
    fields = {
        "roles": outcome.roles,
        "warnings": outcome.warnings,
        "failures": [{"file": name} | failures.describe_error(cause) for name, cause in outcome.failures.items()],
        "error": error and failures.describe_error(error),
    }
    result = outcome.result
    if isinstance(result, list):
        if not (wraps_list or error or outcome.failures):
            return result
        result = {"result": result}
    return (result or {}) | {name: value for name, value in fields.items() if value}


def run_command_line(arguments: Sequence[str] | None = None) -> None:
    """Run one command. Unless it has a defect, this ends in SystemExit, whose cause is the error if there is one."""
    terminal, outcome = Terminal(in_place=sys.stderr.isatty()), Outcome()
    error: BaseException | None = None
    status: Any = 0
    arguments = sys.argv[1:] if arguments is None else arguments
    Interface.current = "command line"
    try:
        with use_outcome(outcome), use_terminal(terminal):
            app = build_app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)  # One is faster to build.
            app(arguments, prog_name="wekabridge")
    except SystemExit as exit_request:
        if isinstance(status := exit_request.code, int) and status > 128:
            raise
        error = exit_request.__context__ if failures.is_usage_error(exit_request.__context__) else None
    except Exception as exception:
        error = exception
    finally:
        Interface.current = "python"

    for name, cause in outcome.failures.items():
        terminal.write(f"Error: skipped {name}. {failures.format_error(cause)}")
    if isinstance(error, failures.EXPECTED_ERRORS):
        terminal.write(f"Error: {failures.format_error(error)}")
    flags = set(arguments)  # After a usage error, no option is parsed.
    if outcome.result is not None or (error and flags & {"--json", "--json-object"}):
        terminal.print_json(_build_json(outcome, error, wraps_list="--json-object" in flags))
    if error and not status and not isinstance(error, failures.EXPECTED_ERRORS):
        raise error
    raise SystemExit(
        status or failures.get_exit_status([*outcome.failures.values(), *filter(None, [error])])
    ) from error


def main() -> None:
    # Windows would encode redirected output, which may be a data set, in a code page that lacks most characters.
    encoding = "utf-8" if os.name == "nt" else None
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    for number in _TERMINATION_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(number, _exit_on_signal)
    with suppress(OSError):
        remove_stale_temp_files(Path(tempfile.gettempdir()))
    try:
        run_command_line()
    except SystemExit as exit_request:
        if isinstance(status := exit_request.code, int) and status > 128 and status != failures.CLOSED_PIPE_STATUS:
            # After a signal, a normal exit would wait for running Numba kernels. The JVM exits with this process.
            remove_process_temp_files()
            with suppress(OSError):  # After SIGHUP there may be no terminal.
                print("Interrupted.", file=sys.stderr, flush=True)
            os._exit(status)
        raise
