"""What a trial reads beside its settings: a user's modules, libraries and files."""
