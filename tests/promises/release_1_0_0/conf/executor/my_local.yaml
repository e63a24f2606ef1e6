_target_: trs_cli.sweep.executors.Local
