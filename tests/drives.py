"""Simulated drives for the engine, and its events by type."""

from functools import cache

from drivemix import Engine, Readings
from drivemix.simulation.drive import SIGNALS, simulate_drive

NAMES = [name for name, _ in SIGNALS]
_simulate = cache(simulate_drive)


def drive(seed, minutes, **style):
    """Times and values that the caller may damage."""
    return tuple(each.copy() for each in _simulate((99, seed), minutes, **style))


def judge(model, time_s, values, timing=None):
    engine = Engine(model, timing)
    return engine.push(Readings.from_table(time_s, values)) + engine.finish()


def only(kind, events):
    return [event for event in events if event.type == kind]
