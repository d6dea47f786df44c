"""Power laws of regret in n, k, 1/gap and T. `fit.scaling` is the way in."""
