"""Gaussian-process regression of daily energy, with inputs that may be uncertain.

After Burkhart, Heo and Zavala, "Measurement and verification of building systems under
uncertain data: a Gaussian process modeling approach".
"""
