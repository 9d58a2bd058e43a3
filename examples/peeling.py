"""A quantity: whether peeling removes every row, so that the 2-core is empty. A row goes once it alone holds a column.

learnopt study=measure quantity=examples/peeling.py:peels of='P(peels)' design=fixed_size k=3 n=500 N=400
"""

import numpy as np


def peels(A, rng):
    rows, columns = np.nonzero(A)
    while len(rows):
        is_alone = np.bincount(columns)[columns] == 1
        if not is_alone.any():
            return False
        stays = ~np.isin(rows, rows[is_alone])
        rows, columns = rows[stays], columns[stays]
    return True
