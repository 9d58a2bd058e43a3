# The largest 2^i over the elements i of S. The best set is plain to see, but no additive function is near f.
kind: facility_location
similarity:
  0: [1]
  1: [2]
  2: [4]
  3: [8]
  4: [16]
  5: [32]
  6: [64]
  7: [128]
  8: [256]
  9: [512]
  10: [1024]
  11: [2048]
  12: [4096]
  13: [8192]
  14: [16384]
  15: [32768]
