# Blends toward the canonical model: the TRS paper's Algorithm 2.
_target_: trs_cli.teachers.mixture.MixtureTeacher
