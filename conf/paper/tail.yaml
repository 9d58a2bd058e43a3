depth:
  keys: {design: [bernoulli, fixed_size], n: 32, k: [7, 15]}
  quick: {trials: 100, k: 15}
  figures: {tail: tail}

square:
  keys: {design: [bernoulli, fixed_size], n: "range(8, 65, 4)", p: 1/2, N: n, field: R}
  quick: {trials: 200, n: [8, 48, 64]}
  figures: {tail: tail_square}
