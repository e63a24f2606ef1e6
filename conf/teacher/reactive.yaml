# Bandits only. Zeroes a non-target reward, and is charged per pull, not by eq. 4.
_target_: trs_cli.teachers.reactive.ReactiveTeacher
