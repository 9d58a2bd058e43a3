import numpy as np
import pytest
from scipy import sparse, stats

from learnopt.analysis.studies.solve.regression import fit_additive


def test_the_share_explained_is_the_adjusted_r_squared():
    x, b = np.repeat([0.0, 1.0], [3, 4]), np.array([3.1, 4.0, 2.2, 7.5, 6.1, 9.0, 5.5])
    unexplained = 1 - stats.linregress(x, b).rvalue ** 2
    assert fit_additive(sparse.csr_array(x[:, None]), b).explained == pytest.approx(1 - unexplained * (7 - 1) / (7 - 2))
