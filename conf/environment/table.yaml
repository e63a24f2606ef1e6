_target_: trs_cli.worlds.table.bandit.Table
path: ???  # a CSV or Parquet file; each row is a round
label: null  # the column whose classes are the actions; the row's own class pays 1
rewards: null  # or else a list of columns in [0, 1], one for each action
columns: null  # the feature columns; by default all that have no other use
categorical: []  # feature columns to read as classes even though they hold numbers
time: null  # the column to order the rows by; by default the file's order
shuffle: false  # play the same rows in random order: the control without drift
repeat: false  # go round again if there are more episodes than rows
scaling: standard  # of numeric features: mean 0 and deviation 1; or minmax, or none
missing: refuse  # or drop the row, or fill a feature with its mean
features: interaction  # φ(x, a): weights and a bias for each action; or concatenated
probes: 50  # P, the sampled rows on which policies are compared
target: null  # π†, as the name of one action; by default drawn
target_column: null  # or π† as a column that names each row's approved action
target_seed: 12345  # draws π†
encoding: utf-8-sig  # of a CSV file, such as cp1252 or utf-16
separator: null  # between cells; by default found from the file
decimal: null  # point or comma; needed only where the numbers are ambiguous
time_format: null  # such as %d/%m/%Y; needed only where the dates are ambiguous
