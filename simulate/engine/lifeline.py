"""Ends a process when its parent has ended. Left alone, a worker would outlive a killed run for minutes."""

import os
import threading
import time


def end_with(parent: int) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(2)

    threading.Thread(target=watch, daemon=True).start()
