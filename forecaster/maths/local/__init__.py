"""The arithmetic of memory-based forecasting: kernel weights, local regression, kriging and spread."""
