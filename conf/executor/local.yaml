# This machine's cores: threads for built-in components, processes for plug-ins.
_target_: trs_cli.execution.local.Local
