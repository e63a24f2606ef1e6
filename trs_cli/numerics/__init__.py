"""Mathematics that knows nothing of settings, files or particular components."""
