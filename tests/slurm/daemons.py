"""A Slurm of one node, with its configuration, key and state in one folder."""

import os
import subprocess
from contextlib import ExitStack, contextmanager

from tests.execution.processes import wait_for

CONFIGURATION = """
ClusterName=trs
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
KillWait=5
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=32000
PartitionName=short Nodes=localhost Default=YES MaxTime=60
PartitionName=closed Nodes=localhost State=DOWN
PartitionName=unlisted Nodes=localhost State=DOWN Hidden=YES
"""


def ask(*words):
    return subprocess.run(words, capture_output=True, text=True).stdout.split()


@contextmanager
def slurm(folder):
    (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder))
    (folder / "munge.key").touch(0o600)
    (folder / "munge.key").write_bytes(os.urandom(128))
    os.environ["SLURM_CONF"] = str(folder / "slurm.conf")
    with ExitStack() as stack:

        def start(*words):
            log = stack.enter_context((folder / f"{words[0]}.log").open("w"))
            stack.callback(stack.enter_context(subprocess.Popen(words, stderr=log)).terminate)

        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: ask("sinfo", "--noheader", "--format=%T") == ["idle"], 60)
        yield
