"""The scheduler that runs a batch: its validated options, and the number of tasks."""

import math
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from wekabridge.experiment.plan import Plan
from wekabridge.utils.encoding import decode_text
from wekabridge.utils.errors import (
    InputError,
    ParameterError,
    format_option,
    validate_choice,
    validate_integer,
)
from wekabridge.utils.files import PathLike
from wekabridge.utils.resources import get_job_count

_MAX_TASKS = 1000  # the highest index that Slurm's default MaxArraySize allows
_RUNS_PER_SLURM_TASK = 10  # amortises the scheduling overhead
# #SBATCH lines have no reliable quoting, so values are restricted to Slurm's syntax for names and times.
_NAME_SYNTAX = r"\w[\w.,:@+/-]*", "a name of letters, digits and . , : @ + / - _"
_SLURM_SYNTAX = {
    "partition": _NAME_SYNTAX,
    "account": _NAME_SYNTAX,
    "time": (r"(\d+-)?\d+(:\d+){0,2}|(?i:unlimited|infinite)", "minutes, H:MM:SS or DAYS-H:MM:SS"),
}


@dataclass(frozen=True)
class Scheduler:
    kind: str  # "bash", "parallel" or "slurm"
    max_jobs: int | None
    requested_tasks: int | None
    slurm_options: dict[str, str]
    extra_options: tuple[str, ...]  # for parallel or sbatch
    ssh_logins: str | None  # the contents of `sshloginfile`

    @classmethod
    def from_options(
        cls,
        kind: str,
        jobs: int | None,
        tasks: int | None,
        slurm_options: dict[str, str | None],
        extra_options: str | Sequence[str],
        sshloginfile: PathLike | None,
    ) -> Self:
        """Validate the scheduler arguments of `write_batch`."""
        kind = validate_choice("kind", kind, ("bash", "parallel", "slurm"))
        slurm_values = {name: str(value).strip() for name, value in slurm_options.items() if value is not None}
        for name, is_set, supported_kinds in (
            *((name, True, ["slurm"]) for name in slurm_values),
            ("sshloginfile", sshloginfile is not None, ["parallel"]),
            ("scheduler_options", bool(extra_options), ["parallel", "slurm"]),
        ):
            if is_set and kind not in supported_kinds:
                raise ParameterError(
                    f"{format_option(name)} does not apply to {format_option('kind', kind)}. "
                    f"Omit it, or use "
                    f"{' or '.join(format_option('kind', supported) for supported in supported_kinds)}.",
                    parameter=name,
                )
        for name, value in slurm_values.items():
            pattern, expected = _SLURM_SYNTAX[name]
            if not re.fullmatch(pattern, value, re.ASCII):
                raise ParameterError(f"{format_option(name)} must be {expected}, not {value!r}.", parameter=name)
        if sshloginfile is not None and not Path(sshloginfile).is_file():
            raise InputError(
                f"There is no file {sshloginfile}. {format_option('sshloginfile')} must be a file with one host "
                f"per line.",
                parameter="sshloginfile",
            )
        if tasks is not None and validate_integer(tasks, "tasks") > _MAX_TASKS:
            raise ParameterError(
                f"{format_option('tasks')} must be at most {_MAX_TASKS:,}, not {tasks:,}. "
                f"A task can execute several runs.",
                parameter="tasks",
            )
        try:
            arguments = tuple(shlex.split(extra_options) if isinstance(extra_options, str) else map(str, extra_options))
        except ValueError as error:
            raise ParameterError(
                f"Cannot parse {format_option('scheduler_options', extra_options)}: {error}.",
                parameter="scheduler_options",
            ) from None
        logins = None if sshloginfile is None else decode_text(Path(sshloginfile).read_bytes(), None, str(sshloginfile))
        max_jobs = None if jobs is None else validate_integer(jobs, "jobs")
        return cls(kind, max_jobs, tasks, slurm_values, arguments, logins)

    def count_tasks(self, plan: Plan, run_count: int) -> int:
        """Return the number of tasks that `run_count` runs are split into."""
        if plan.settings.engine == "command":
            default_count = math.ceil(run_count / (_RUNS_PER_SLURM_TASK if self.kind == "slurm" else 1))
        elif self.kind == "bash":
            default_count = get_job_count(self.max_jobs)
        else:
            # Each task starts Python and computes its matrices, so fewer tasks are cheaper.
            default_count = max(len({case.matrix_name for case in plan.cases}), self.max_jobs or 1)
        return min(self.requested_tasks or default_count, run_count, _MAX_TASKS)
