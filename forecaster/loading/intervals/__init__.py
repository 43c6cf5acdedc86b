"""From values with time stamps to readings, each with its start and length."""
