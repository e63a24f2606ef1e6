"""The true worlds, a file each."""
