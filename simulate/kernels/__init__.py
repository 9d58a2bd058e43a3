"""What compiled code is made of: numba's decorator and cache, packed bits, vector lanes, keyed streams and rows."""

import os
import time
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
RUN = os.environ.setdefault("LEARNOPT_RUN", f"{os.getpid()} {time.time()}")  # the same in a process and its workers
LOADED: list[str] = []  # the kernels that this process has compiled, or read from the cache
