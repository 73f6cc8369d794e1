"""Check what callers pass as a series."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from drivemix.arrays import Floats
from drivemix.errors import InputError
from drivemix.kernels.warping import LARGEST, is_usable

_FLOAT = np.dtype(np.float64)


def shaped(values: ArrayLike, name: str, signals: int | None) -> Floats:
    """The values as kernels take them, of shape (samples, signals). A flat list is one signal."""
    if type(values) is np.ndarray and values.dtype is _FLOAT and values.flags.carray:
        series = values
    else:
        series = _converted(values, name)
    if series.ndim == 1:
        series = series.reshape(-1, 1)
    if series.ndim != 2 or not series.size:
        shape = np.shape(values)
        raise InputError(f"{name} has the shape {shape}; give (samples, signals), neither empty")
    if signals is not None and series.shape[1] != signals:
        raise InputError(
            f"{name} has {series.shape[1]} signals where {signals} are expected;"
            " series have the shape (samples, signals)"
        )
    return series


def _converted(values: ArrayLike, name: str) -> Floats:
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        series = np.array(values, _FLOAT, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of real numbers: {error}") from error
    if isinstance(values, np.ma.MaskedArray):
        series[np.ma.getmaskarray(values)] = np.nan
    return series


def checked(values: ArrayLike, name: str, signals: int | None) -> Floats:
    """Like `shaped`, and refuses values that no distance can be had from."""
    series = shaped(values, name, signals)
    if not is_usable(series):
        sample, signal = np.argwhere(~(np.abs(series) < LARGEST))[0]
        raise InputError(
            f"{name} has {series[sample, signal]} at sample {sample}, signal {signal};"
            f" DTW needs finite values below {LARGEST:g}, so fill or cut out the gap"
        )
    return series


def all_checked(many: Iterable[ArrayLike], name: str, signals: int | None) -> list[Floats]:
    """At least one series, all of the same signals."""
    series = []
    for index, values in enumerate(many):
        series.append(checked(values, f"{name}[{index}]", signals))
        signals = series[0].shape[1]
    if not series:
        raise InputError(f"{name} is empty; give at least one series")
    return series


def refuse_overflow(distances: float | Floats) -> None:
    if not np.isfinite(distances).all():
        raise InputError("the distance is too large for a float; scale the signals down")
