_target_: trs_cli.learners.mdp.ucbvi.UCBVI
exploration: 0.5  # c in the bonus c/sqrt(N); or theory
