ledger:
  keys: {}
  quick: {claim: [euler_bound, count_fixed_size, hoeffding, coupon_tail, submodular_inversion]}
