_target_: trs_cli.learners.uniform.Uniform
