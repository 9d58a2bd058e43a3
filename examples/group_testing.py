"""A quantity: whether COMP finds the d defective elements. Each row is a test, which is positive if it holds one.

learnopt study=measure quantity=examples/group_testing.py:comp of='P(comp)' n=500 p=1/11 d=10 N=200
"""


def comp(A, rng, d):
    n = A.shape[1]
    defective = rng.choice(n, d, replace=False)
    is_negative = ~A[:, defective].any(axis=1)
    is_cleared = A[is_negative].any(axis=0)
    return is_cleared.sum() == n - d
