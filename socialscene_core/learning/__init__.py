"""Fitting and scoring. Only this package imports scikit-learn."""
