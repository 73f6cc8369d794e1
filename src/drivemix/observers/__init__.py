"""Observers read segment events and add notes. They bear on no verdict."""
