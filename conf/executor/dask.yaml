_target_: trs_cli.execution.cluster.Dask
address: ???  # the scheduler's, such as tcp://127.0.0.1:8786
timeout: 30  # seconds to wait for the scheduler
time_limit: null  # seconds for a trial, which then fails alone
