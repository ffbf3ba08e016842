"""The command line: parse, call one workflow, print, exit.

Each command is the function `command` in the module of the same name.
"""

import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Python prints a traceback for a Ctrl-C during an import, so signals wait until `run` can handle them.
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    from gdbproof.cli.commands import run

    sys.exit(run(sys.argv[1:]))
