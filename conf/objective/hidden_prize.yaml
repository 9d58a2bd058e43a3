# 100·[S meets T] + the number of elements of S outside T. A sample of size 10 nearly always meets T.
kind: coverage
covers:
  t1: [T]
  t2: [T]
  t3: [T]
  t4: [T]
  t5: [T]
  t6: [T]
  t7: [T]
  t8: [T]
  t9: [T]
  t10: [T]
  o1: [o1]
  o2: [o2]
  o3: [o3]
  o4: [o4]
  o5: [o5]
  o6: [o6]
  o7: [o7]
  o8: [o8]
  o9: [o9]
  o10: [o10]
weights: {T: 100}
