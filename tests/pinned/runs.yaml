# Small runs of every study. trials/ is their store as release e236d5f wrote it, and must never be written again.
# tables/ has the files that each run must give, and counts.json how many trials of each experiment it reads.
rank: {study: rank, design: [bernoulli, fixed_size], n: 6, k: 3, N: [n, 2*n], causes: true, trials: 200}
rank_curve: {study: rank, n: [4, 8], field: F2, precision: 0.05, table: {of: rows_needed, columns: [n, mean, N95]}}
rank_variable: {study: rank, n: 6, c: [1, 2], N: c*n, field: [R, F3], entries: signs, trials: 100, table: {pivot: field}}
rank_square: {study: rank, design: symmetric, n: [4, 6], field: R, trials: 100}
tail: {study: tail, n: 6, N: [4, 8, 60], precision: 0.05}
splitting: {study: tail, of: "P(min_count <= t)", n: 2, N: 16, t: [0, 2]}
spectrum: {study: spectrum, n: 4, N: [4, 16], entries: [binary, signs], trials: 40}
optimize:
  {study: optimize, objective: [uniform, karate], n: 8, k: 3, N: [n, 4*n], optimizer: [average_weight, inversion], baseline: inversion, trials: 30}
rnnsvd: {study: rnnsvd, n: 4, N: [4, 8], trials: 3}
inspect: {study: inspect, n: 5, N: 4, field: [R, F2]}
solve: {study: solve, file: examples/observations.csv, budget: 3, optimizer: [inversion, average_weight]}
worst_case: {study: worst_case, design: fixed_size, n: [6, 8], k: 2, curvature: [0.5, 1]}
measure:
  study: measure
  of: [P(full_rank), E(corank), Var(rank), "Q(rows_needed, 0.9)", "P(full_rank) - P(full_rank, field=F3)", E(rank)/E(rows_needed)]
  n: [4, 8]
  field: F2
  trials: 300
measure_stacks:
  study: measure
  of: [E(sigma_min), E(sigma_max), E(sigma_random), E(deviation), E(zero_columns), "E(log_det, given=full_rank)", E(det**2), P(min_count == 0)]
  n: 4
  field: R
  entries: binary
  trials: 100
measure_signs: {study: measure, of: [E(sigma_min), E(sigma_max), E(zero_rows)], n: 4, N: [3, 8], entries: signs, trials: 100}
measure_distribution: {study: measure, of: [corank, sigma_min], n: 5, field: R, trials: 300}
measure_precision: {study: measure, of: [P(full_rank), E(rows_needed)], n: 5, p: 0.3, field: R, precision: 0.2}
measure_rare: {study: measure, of: P(not full_rank), n: 8, N: 60, field: R, trials: 1000}
measure_fit: {study: measure, of: E(rows_needed), design: fixed_size, k: 3, n: [8, 16, 32], field: R, trials: 200, fit: C*n**a}
claims: {study: claims, check: P(full_rank) >= 0.5, n: 8, N: [8, 12], field: [R, F2], trials: 4000}
claims_rare: {study: claims, check: P(not full_rank) <= 1e-9, n: 8, N: [30, 60], field: R, trials: 4000}
claims_mean: {study: claims, check: E(rows_needed) == n + 1, within: 2, n: [4, 6], p: 0.4, field: R, trials: 2000}
claims_smallest: {study: claims, check: P(deviation <= C*sqrt(n/N)) >= 0.5, smallest: C, n: 4, N: [16, 32], trials: 200}
threshold: {study: threshold, check: P(full_rank) >= 0.8, design: fixed_size, k: 3, n: [8, 12, 16], field: R, precision: 0.2, fit: a*n}
threshold_exact: {study: threshold, check: P(full_rank) >= 0.99, n: 8, field: F2}
threshold_density: {study: threshold, check: E(zero_columns) <= 1, vary: p, between: [0.05, 0.5], n: 8, N: 8, precision: 0.2}
paper: {study: paper, file: tests/pinned/paper.yaml}
