"""The start of the program `learnopt`. It forks, so that Ctrl-C and SIGTERM always find a process that can answer.

Python handles a signal only between two of its own steps, and one step may be a long trial or the compiler. So the run
goes on in a child, and the parent does nothing but wait. Every file is written whole or not at all, so the child can
be ended at any moment.
"""

import gc
import mmap
import os
import signal
from contextlib import suppress

from ..simulate.engine.lifeline import end_with
from ..simulate.errors import STOPPED, say

STOPS = {signal.SIGINT, signal.SIGTERM}
UNFINISHED = 255
COLLECT_AFTER = 100_000  # new objects. With Python's own 700, a fifth of the time of all imports goes to the collector


def main() -> int:
    if not hasattr(os, "fork"):
        return _run()
    exit_code, parent = mmap.mmap(-1, 1), os.getpid()  # that byte is shared with the child
    exit_code[0] = UNFINISHED
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if the caller ignores it, no child could be waited for
    signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
    if child := os.fork():
        return _wait_for(child, exit_code)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
    end_with(parent)
    # Python's helper process frees what a stopped run leaves, and need not say so.
    os.environ["PYTHONWARNINGS"] = ",".join(filter(None, [os.getenv("PYTHONWARNINGS"), "ignore:resource_tracker"]))
    exit_code[0] = _run()
    return exit_code[0]


def _run() -> int:
    gc.set_threshold(COLLECT_AFTER)
    from .cli import main

    exit_code = main()
    gc.freeze()  # or Python would search all the libraries for garbage once more as it exits
    return exit_code


def _wait_for(child: int, exit_code: mmap.mmap) -> int:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOPS)
        ending = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    except KeyboardInterrupt:
        signal.pthread_sigmask(signal.SIG_BLOCK, STOPS)
        _end_family(child)
        ending = -signal.SIGTERM
    if ending == -signal.SIGTERM:
        say(STOPPED)
        return 130
    if exit_code[0] != UNFINISHED:
        return exit_code[0]
    causes = "too little memory, or a crash in a plug-in"
    say(f"learnopt: error: the run ended abruptly: {causes}. Finished trials are kept")
    return 2


def _end_family(child: int) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        run = psutil.Process(child)
        run.suspend()  # or it might start a worker in the place of one that has just ended
        for worker in run.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                worker.terminate()
        run.kill()
