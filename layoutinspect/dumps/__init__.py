"""What a heap weighs, on its own VM and on others, and what in it is duplicated. Histograms need no extra."""
