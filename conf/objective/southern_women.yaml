# The nodes in S or next to it, in Davis, Gardner and Gardner's network of women and the events they attended (1941).
kind: coverage
network: davis_southern_women_graph
