"""Tables, statistics, theory checks and figures, made from stored traces."""
