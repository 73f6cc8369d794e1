"""The `drivemix` command: one short module per subcommand."""
