"""A CSV or Parquet file as a contextual bandit."""
