"""Endurance trials with real processes: sharing one warehouse, crashes, and a year of rounds."""
