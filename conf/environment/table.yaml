# Your table, with a label or every action's reward in each row.
# Fits: bandits
_target_: trs_cli.worlds.table.bandit.Table
path: ???  # a CSV, Parquet, Feather, .xlsx or .jsonl file, or a Parquet folder; each row is a round
label: null  # the column whose classes are the actions; the row's own class pays 1
rewards: null  # or else a list of columns, one for each action
reward_range: null  # the worst reward and the best, such as [1, 5], or [1, 0] for a cost; by default [0, 1]
columns: null  # the feature columns; by default all that have no other use; [] for none
categorical: []  # feature columns to read as classes even though they hold numbers
time: null  # the column to order the rows by; by default the file's order
skip: 0  # the number of rows at the start that are not played, such as those that trs tune saw
shuffle: false  # play the same rows in random order: the control without drift
repeat: false  # go round again if there are more episodes than rows
scaling: standard  # of numeric features: mean 0 and deviation 1; or minmax, or none
missing: refuse  # or drop the row, or fill a feature with its mean
missing_values: null  # marks of a missing value, besides an empty cell; by default NA, null, ? and the like
features: interaction  # φ(x, a): weights and a bias for each action; or concatenated
probes: 2000  # P, the sampled rows on which policies are compared; fewer are quicker and rougher
target: null  # π†, as the name of one action, or a list for any of those; by default drawn
target_column: null  # or π† as a column that names each row's approved action, with * for any
target_seed: 12345  # draws π†
sheet: null  # of a workbook: its name, or its number from 1; by default the first that is visible
encoding: utf-8-sig  # of a text file, such as cp1252 or utf-16
header: true  # the first line that holds the named columns; or a line's number; or false, for columns 0, 1, …
separator: null  # between cells; by default the tab, semicolon, bar or comma that splits the header
decimal: null  # point or comma; needed only where the numbers are ambiguous
time_format: null  # such as %d/%m/%Y, or number; needed only where the dates are ambiguous
