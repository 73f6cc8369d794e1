"""The state folder: the client id, and one database with every test's input, state and events."""
