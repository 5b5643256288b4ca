"""Bayesian regression by adaptive importance sampling. The public names are exported by `cohortex.stats`."""
