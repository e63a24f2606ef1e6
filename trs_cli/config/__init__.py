"""From a command line and YAML files to checked recipes for trials."""
