"""The drivemix daemon: broker, journal, live page, wall clock and process signals."""
