"""Bayes' rule, M1 to M4, weights and stacking. Nothing here knows about mail."""
