"""The command line: one file a command, each with `add_arguments(parser)` and `run(args)`."""

import gc
import signal
import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, the process is taken to end with it."""
    if argv is None:
        gc.set_threshold(20_000)  # at the usual one, the imports spend a tenth of a start in collecting
    try:
        try:
            from tonguereenact.cli.dispatch import dispatch  # here, so that Ctrl-C finds us while it loads

            return dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            if argv is None:  # Python would answer a further Ctrl-C, while it shuts down, with a traceback
                signal.signal(signal.SIGINT, signal.SIG_DFL)
    except KeyboardInterrupt:
        return INTERRUPTED
