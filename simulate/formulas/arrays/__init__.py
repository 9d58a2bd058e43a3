"""Formulas in arrays, such as norm(A.T@A/N - eye(n)): a closed language over NumPy, evaluated on stacks of trials."""
