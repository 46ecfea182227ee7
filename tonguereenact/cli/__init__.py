"""The command line: one file a command, each with `add_arguments(parser)` and `run(args)`."""

import signal
import sys
from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status. Without `argv`, the process is taken to end with it."""
    try:
        try:
            from tonguereenact.cli.dispatch import dispatch  # here, so that Ctrl-C finds us while it loads

            return dispatch(list(sys.argv[1:] if argv is None else argv))
        finally:
            if argv is None:  # Python would answer a further Ctrl-C, while it shuts down, with a traceback
                signal.signal(signal.SIGINT, signal.SIG_DFL)
    except KeyboardInterrupt:
        return INTERRUPTED
