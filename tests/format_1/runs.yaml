# The runs that made trials/, and the tables that each must give.
rank: {study: rank, design: [bernoulli, fixed_size, at_most_k], n: 6, k: 2, N: [6, 12], causes: true, trials: 50}
regular: {study: rank, design: [regular_graph, regular_digraph], n: 8, k: 3, field: R, trials: 50}
tail: {study: tail, n: 6, N: 60, trials: 100}
spectrum: {study: spectrum, n: 4, N: 16, trials: 20, seed: 9007199254740993}
optimize: {study: optimize, objective: [pareto, karate], n: 8, k: 3, noise: 0.1, N: 2*n, optimizer: [average_weight, inversion], trials: 20}
rnnsvd: {study: rnnsvd, n: 4, N: 8, trials: 4}
claims: {study: claims, check: "P(estimate >= weight, given=count > 0) >= 0.1", n: 4, N: 16, trials: 100}
