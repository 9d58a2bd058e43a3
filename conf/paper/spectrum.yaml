by_rows:
  keys: {design: [bernoulli, fixed_size], n: 32, p: [1/8, 1/4, 1/2], trials: 400}
  quick: {trials: 20}
  figures: {sigma_min: sigma_min, deviation: deviation}

by_density:
  keys: {design: [bernoulli, fixed_size], n: [16, 32, 64], p: "range(1/16, 1, 1/8)", N: 8*n, trials: 200}
  quick: {trials: 10, n: 16}
  figures: {constant: constant}
