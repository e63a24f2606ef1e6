"""From a command line to checked trials, and from those to stored traces."""
