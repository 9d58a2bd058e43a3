# Small runs that between them call the usual kernels.
dense: {study: rank, n: 8, N: 8, causes: true}
rare: {study: tail, design: [bernoulli, fixed_size], n: [8, 40], p: 1/2, N: [n, 3*n], trials: 300}
sparse: {study: measure, of: [P(full_rank), E(rank)], design: fixed_size, k: 3, n: 1024}
fields: {study: measure, of: [P(full_rank), E(rank)], n: 8, N: [4, 8], entries: uniform, field: [F2, F3, F4]}
optimize: {study: optimize, objective: [uniform, karate], noise: 1, N: 40, optimizer: [average_weight, inversion, coverage_fit]}
graphs: {study: rank, design: [regular_graph, regular_digraph], n: 6, k: 2}
stacks: {study: measure, of: [E(sigma_random), E(deviation)], entries: [binary, signs, gaussian], n: 4, N: 4, trials: 50}
others: {study: measure, of: [E(sigma_min), E(rank), E(weight), E(zero_rows), E(rnnsvd_error)], n: 4, k: 2, N: [4, 32]}
