"""The teachers, a file each."""
