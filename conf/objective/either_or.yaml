# 4·[a or b] + [c]. At p = 0.9 a sample nearly always holds a or b, so c alone seems to matter.
kind: coverage
covers: {a: [shared], b: [shared], c: [own]}
weights: {shared: 4}
