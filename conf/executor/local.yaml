# This machine's cores, a process on each.
_target_: trs_cli.execution.local.Local
time_limit: null  # seconds for a trial, which then fails alone
