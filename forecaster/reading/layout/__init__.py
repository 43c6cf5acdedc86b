"""What the columns of a table mean: which tell the time, which name the series and which hold values."""
