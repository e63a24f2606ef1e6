_target_: trs_cli.execution.cluster.Slurm
jobs: 4  # the Slurm jobs to keep in the queue
cores: 8  # in each job, a worker process on each
memory: 8GB  # for each job
walltime: "01:00:00"  # of each job; one that reaches it is replaced
queue: null  # the partition
account: null  # to be charged
interface: null  # the network on which workers reach this machine, such as ib0; by default its name's
prologue: []  # shell lines to run before the workers start
time_limit: null  # seconds for a trial, which then fails alone
