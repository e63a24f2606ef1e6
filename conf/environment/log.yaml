# A model fitted to your log of past decisions.
# Fits: bandits
# It needs the extra `sklearn`.
_target_: trs_cli.worlds.log.bandit.Log
path: ???  # a file as for environment=table; each row is one decision
action: ???  # the column that holds the action taken
reward: ???  # the column that holds its reward
propensity: null  # the column that holds the chance with which it was taken; by default estimated
segments: null  # M equal parts in time, each fitted by itself; by default 1, 2, 4 or 8, as fits best
items: null  # a file with a row of features for each action
item_key: null  # its column that names the action; by default the one called as `action` is
item_columns: null  # its feature columns; by default all the others
item_categorical: []  # those to read as classes even though they hold numbers
model: null  # a scikit-learn estimator, as model._target_=CLASS; by default linear or trees, as fits best
reward_range: null  # the worst reward and the best, such as [1, 5], or [1, 0] for a cost; by default [0, 1]
columns: null  # required: those known before the action; [] for none, or * for all that are unused
categorical: []  # feature columns to read as classes even though they hold numbers
time: null  # the column to order the rows by; by default the file's order
skip: 0  # the number of rows at the start that are not played
shuffle: false  # play the same rows in random order: the control without drift
repeat: false  # go round again if there are more episodes than rows
scaling: standard  # of numeric features: mean 0 and deviation 1; or minmax, or none
missing: refuse  # or drop the row, or fill a feature with its mean
missing_values: null  # marks of a missing value, besides an empty cell; by default NA, null, ? and the like
features: interaction  # φ(x, a): weights and a bias for each action; or concatenated. Unused with items
probes: 200  # P, the rows on which policies are compared; each seed draws its own
target: null  # π†, as the name of one action, or a list for any of those; by default drawn
target_column: null  # or π† as a column that names each row's approved action, with * for any
target_seed: 12345  # draws π†
sheet: null  # of a workbook: its name, or its number from 1; by default the first that is visible
encoding: utf-8-sig  # of a text file, such as cp1252 or utf-16
header: true  # the first line that holds the named columns; or a line's number; or false, for columns 0, 1, …
separator: null  # between cells; by default the tab, semicolon, bar or comma that splits the header
decimal: null  # point or comma; needed only where the numbers are ambiguous
time_format: null  # such as %d/%m/%Y, or number; needed only where the dates are ambiguous
