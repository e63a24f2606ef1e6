_target_: trs_cli.sweep.cluster.Dask
address: ???
timeout: 30
