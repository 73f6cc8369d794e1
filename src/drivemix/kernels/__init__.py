"""The hot loops: plain functions of arrays and scalars, compiled by numba or run as they are."""
