"""A CSV, Parquet or Feather file as a contextual bandit."""
