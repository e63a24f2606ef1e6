# No axes: one trial.
{}
