"""The options that list the measures and set their parameters."""

from dataclasses import dataclass
from typing import Annotated

from typer import Exit, Option

import wekabridge as wb
from wekabridge.cli.terminal import show_text
from wekabridge.utils.options import Flag, OptionGroup


def _list_measures(is_requested: bool) -> None:
    if not is_requested:
        return
    from wekabridge.measures import MEASURES

    for measure in MEASURES.values():
        show_text(f"{measure.name} ({'similarity' if measure.is_similarity else 'distance'})")
        for parameter in measure.takes:
            default = "" if parameter.default is None else f" The default is {parameter.default}."
            show_text(f"    {measure.name}:{parameter.spelling}=VALUE  {parameter.help}{default}")
    raise Exit


@dataclass(frozen=True)
class MeasureOptions(OptionGroup):
    list_measures: Annotated[
        bool | None,
        Option(
            "--list-measures", help="List the measures and their parameters.", callback=_list_measures, is_eager=True
        ),
    ] = None
    smtp_lambda: Annotated[float | None, Flag("The same as smtp:lambda=VALUE.", type=float)] = None
    sigma: Annotated[float | None, Flag("The same as smtp:sigma=VALUE.", type=float)] = None
    top_k: Annotated[int | None, Flag("The same as pairwise-adaptive:top-k=VALUE.", type=int)] = None
    kl_smoothing: Annotated[float | None, Flag("The same as kl:smoothing=VALUE.", type=float)] = None

    def build_measures(self, names: str) -> list["wb.Measure"]:
        """Return the distinct measures in the comma-separated list `names`, with the specified parameters."""
        from wekabridge.measures import get_measures

        return get_measures(names, **self.get_specified())

    def build_measure(self, name: str | None) -> "wb.Measure | None":
        """Return one measure, by default cosine, or None if neither a name nor a parameter was specified."""
        if name is None and not self.get_specified():
            return None
        measure, *others = self.build_measures("cosine" if name is None else name)
        if others:
            raise wb.ParameterError(
                "--measure takes one measure. `wekabridge run` compares several, and --arff writes their matrices.",
                parameter="measure",
            )
        return measure
