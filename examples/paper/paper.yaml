# The figures, the table and the numbers of article.tex. To rebuild it: make -C examples/paper

collapse:
  study: rank
  design: fixed_size
  k: 3
  n: [64, 256]
  field: R
  figure: {x: k*N/n - log(n), series: n, overlay: exp(-exp(-x)), bounds: false, xlim: [-2.5, 6], width: 3.3}
  table: {of: rows_needed, columns: [n, mean, N95, N95_bound], width: 3.3}
  numbers:
    MeanRows: {column: mean, n: 256}
    MeanRowsLow: {column: ci_low, n: 256}
    MeanRowsHigh: {column: ci_high, n: 256}
    Trials: {column: trials, n: 256}

growth:
  study: measure
  of: E(rows_needed/n)
  design: fixed_size
  k: 3
  n: [16, 32, 64, 128, 256]
  field: R
  figure:
    overlay: (log(n) + 0.5772)/k
    labels: [trials, limit law]
    ylabel: mean rows needed per column
    title: ""
    width: 3.3
    height: 2.4
