_target_: trs_cli.execution.cluster.Slurm
jobs: 4  # the Slurm jobs to submit
cores: 8  # in each job, a worker process on each
memory: 8GB  # for each job
walltime: "01:00:00"  # of each job
queue: null  # the partition
account: null  # to be charged
interface: null  # the network on which workers reach this machine, such as ib0
prologue: []  # shell lines to run before the workers start
