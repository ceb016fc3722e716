"""The `rappel` command, which is `python -m rappel` too."""

import signal
import sys

from . import _native


def main() -> None:
    # Python's own handler would only take note of Ctrl-C, for when the command is over.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(sys.argv))


if __name__ == "__main__":
    main()
