small:
  {study: rank, n: 6, N: [6, 9], field: F2, trials: 100, tables: [rank], numbers: {Share: {column: estimate, N: 9}}}
scaled:
  {study: rank, design: fixed_size, k: 3, n: 6, c: 2, N: c*n, field: R, trials: 100, tables: [rank]}
mean:
  study: measure
  of: E(rows_needed)
  n: [4, 6]
  field: R
  trials: 100
  table: {columns: [n, estimate]}
  numbers: {Mean: {column: estimate, n: 6}, MeanLow: {column: ci_low, n: 6}}
