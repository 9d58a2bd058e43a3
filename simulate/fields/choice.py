"""Which kernel serves which size. They all give the same answers, and benchmarks/kernel_choice.py times them."""

import math

from ..kernels.sampler import SMALL_SUBSETS, SUBSETS, RowSampler

SIDE_BY_SIDE_COLUMNS = 24  # at most
# At least, by the ones in a row. These are measured, which is why they do not rise steadily.
PEELED_COLUMNS = {1: 128, 2: 128, 3: 512, 4: 512, 5: 1024, 6: 2048, 7: 1024}


def goes_side_by_side(n: int, N: int) -> bool:
    """Tell whether ranks over R are first tried on many matrices at once."""
    return n <= min(N, SIDE_BY_SIDE_COLUMNS)


def is_peeled_over_F2(sampler: RowSampler) -> bool:
    return sampler.kind in (SUBSETS, SMALL_SUBSETS) and sampler.n >= PEELED_COLUMNS.get(sampler.k, math.inf)


def is_peeled_over_R(sampler: RowSampler) -> bool:
    """Tell whether the rank over F2 is likely to be full once no column is zero, which settles a trial over R."""
    may_be_odd = sampler.k % 2 == 1 or sampler.kind == SMALL_SUBSETS
    return is_peeled_over_F2(sampler) and may_be_odd and sampler.k <= math.log(sampler.n) - 1
