"""What compiled code is made of: numba's decorator and cache, packed bits, vector lanes, keyed streams and rows."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
