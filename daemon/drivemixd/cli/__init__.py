"""The `drivemixd` command: one short module per subcommand."""
