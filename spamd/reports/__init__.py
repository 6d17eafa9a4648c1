"""Scores and evaluations, laid out for people."""
