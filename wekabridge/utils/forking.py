"""Fork detection for Polars, which deadlocks in a process that was forked after its threads had started."""

import os
import sys

from wekabridge.utils.errors import ResourceError

_has_inherited_polars = False


def _record_fork() -> None:
    global _has_inherited_polars
    _has_inherited_polars = "polars" in sys.modules


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_record_fork)


def is_polars_usable() -> bool:
    return not _has_inherited_polars


def check_polars_usable() -> None:
    if _has_inherited_polars:
        raise ResourceError(
            "This operation needs Polars, which would deadlock in a process forked from one that uses it. "
            'Start the pool with multiprocessing.get_context("spawn").'
        )
