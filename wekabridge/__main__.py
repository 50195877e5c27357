"""The entry point of the command line."""

import atexit
import gc
import sys
from contextlib import suppress

from wekabridge.classification import MEASURE_CLASSIFIERS
from wekabridge.utils.errors import WekabridgeError

_JAVA_COMMANDS = ("classify", "predict", "show", "weka")
# With one of these arguments, the command needs no JVM or one with another class path.
_EXCLUDED_ARGUMENTS = {"--help", "--jar", "--measure", "--measures", *MEASURE_CLASSIFIERS}


def main() -> None:
    # The libraries allocate a few hundred thousand long-lived objects. Scanning them for garbage, during import and
    # again at exit, would take a third of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    arguments = sys.argv[1:]
    needs_java = "--filter" in arguments or any(command in _JAVA_COMMANDS for command in arguments[:1])
    if needs_java and _EXCLUDED_ARGUMENTS.isdisjoint(argument.partition("=")[0] for argument in arguments):
        from wekabridge.java.bridge import start_classifier_host

        with suppress(WekabridgeError, OSError):  # The command reports the error if it needs Java.
            start_classifier_host()
    from wekabridge import cli

    cli.main()


if __name__ == "__main__":
    main()
