"""The state folder: one SQLite database with every test's input, state and events."""
