# A sum of exponential weights that counts only up to 10.
kind: concave
law: exponential
cap: 10
