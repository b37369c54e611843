"""The `tallygram` command."""

import signal
import sys

from ._native import run_command


def main(*command: str) -> int:
    """Runs `tallygram`, or one of its commands, on the arguments of this process."""
    # The command handles Ctrl-C itself, but only if nobody else does.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["tallygram", *command, *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
