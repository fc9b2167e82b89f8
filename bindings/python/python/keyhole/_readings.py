"""Times and values, in the whole units that a stream of the cloud holds."""

import re
from datetime import date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arrays
from . import _checks as check
from ._errors import InputError

Time = str | date | np.datetime64

MICROSECONDS = "datetime64[us]"

# Stricter than numpy's parser, which takes "240506" for a year and warns about every zone.
_TEXT = re.compile(
    r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:(?<=:..:..)\.(\d+))?(Z|[+-]\d\d:?\d\d)?)?"
)


def times(name: str, values: Any) -> NDArray[np.int64]:
    """Microseconds since 1970. A time without a zone is in UTC."""
    found = _arrays.array(name, values)
    if found.dtype.kind != "M":
        each = [time(f"{name}[{index}]", value) for index, value in enumerate(found.flat)]
        return np.array(each, np.int64).reshape(found.shape)
    micros = found.astype(MICROSECONDS)
    # Not-a-time equals nothing, so this refuses it too.
    changed = np.flatnonzero(micros.astype(found.dtype) != found)
    if changed.size:
        value = found.flat[changed[0]]
        raise InputError(f"{name}[{changed[0]}]: {value} is not a time in whole microseconds")
    return micros.astype(np.int64)


def time(name: str, value: Any) -> int:
    if isinstance(value, np.datetime64):
        return int(times(name, value))
    # A bare number could count seconds, milliseconds or nanoseconds.
    if not isinstance(value, str | date):
        raise check.refusal(name, "a datetime, or text in ISO 8601", value)
    try:
        if isinstance(value, str):
            value = _parse(value)
        if not isinstance(value, datetime):
            value = datetime(value.year, value.month, value.day)
        local: timedelta = value.replace(tzinfo=None) - datetime(1970, 1, 1)
        offset: timedelta = value.utcoffset() or timedelta()
        return (local - offset) // timedelta(microseconds=1)
    except ValueError as error:
        raise InputError(f"{name}: {error}") from None


def _parse(text: str) -> datetime:
    found = _TEXT.fullmatch(text)
    if found is None:
        raise ValueError(f"{text[:40]!r} is not a time such as '2024-05-06T08:00:30+02:00'")
    day, clock, fraction, zone = found.groups("")
    if fraction[6:].strip("0"):
        raise ValueError(f"{text[:40]} is not a time in whole microseconds")
    full = f"{day}T{clock}{'00:00:00'[len(clock) :]}.{fraction[:6]:0<6}{zone or 'Z'}"
    return datetime.strptime(full, "%Y-%m-%dT%H:%M:%S.%f%z")


def duration(name: str, value: object) -> int:
    return check.large(name, check.instance(name, value, timedelta) // timedelta(microseconds=1))


def units(name: str, values: Any, decimals: int, rounds: bool) -> NDArray[np.int64]:
    """The values, counted in units of their last decimal."""
    found, scale = _arrays.vector(name, values), 10**decimals
    if found.dtype.kind == "f":
        with np.errstate(over="ignore"):
            scaled = np.rint(found.astype(np.float64) * scale)
        # A float stands for a decimal if that decimal is read back as the same float.
        inexact = np.flatnonzero(
            ((scaled / scale).astype(found.dtype) != found) & np.isfinite(found)
        )
        if inexact.size and not rounds:
            cause = f"has more than the stream's {decimals} decimals; pass round=True"
            raise InputError(f"{name}[{inexact[0]}]: {found[inexact[0]]} {cause}")
        return _arrays.whole(name, scaled, np.int64)
    exact = _arrays.whole(name, found, np.int64)
    if exact.size and max(-int(exact.min()), int(exact.max())) * scale >= 1 << 63:
        raise InputError(f"{name} has a value that is too large for {decimals} decimals")
    return np.asarray(exact * scale, np.int64)
