"""From whatever numpy can make an array of, to the bytes that the native functions take, and back."""

import numbers
from collections.abc import Callable
from decimal import Decimal
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

Scalar = TypeVar("Scalar", bound=np.generic)

_PART_VALUES = 1 << 18


def array(name: str, values: Any) -> NDArray[Any]:
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values; fill them first")
    try:
        return np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{name} is not an array, or has rows of unequal length: {error}"
        ) from None


def reals(name: str, values: Any) -> NDArray[Any]:
    """An array of real numbers in any type, order or stride. An array is not copied."""
    found = array(name, values)
    if found.dtype.kind in "biuf":
        return found
    # A table whose columns differ in type gives objects.
    is_real = (isinstance(value, numbers.Real | Decimal | np.bool_) for value in found.flat)
    if found.dtype.kind != "O" or not all(is_real):
        raise InputError(f"{name} must hold real numbers, and holds {found.dtype}")
    # Integers stay exact, since a float rounds those above 2**53.
    if all(isinstance(it, numbers.Integral) and abs(int(it)) < 1 << 63 for it in found.flat):
        return found.astype(np.int64)
    try:
        return found.astype(np.float64)
    except (OverflowError, ValueError) as error:
        raise InputError(f"{name} has a number that no float can hold: {error}") from None


def vector(name: str, values: Any) -> NDArray[Any]:
    found = reals(name, values)
    if found.ndim != 1:
        raise InputError(f"{name} must have one dimension, and has the shape {found.shape}")
    return found


def rows(name: str, values: Any, length: int) -> NDArray[Any]:
    """One vector, or rows of them."""
    found = reals(name, values)
    if found.ndim not in (1, 2) or found.shape[-1] != length:
        wanted = f"({length},) or (rows, {length})"
        raise InputError(f"{name} must have the shape {wanted}, and has {found.shape}")
    return found


def whole(name: str, values: NDArray[Any], dtype: type[Scalar]) -> NDArray[Scalar]:
    """The same numbers in a type of integers, which must hold each exactly."""
    with np.errstate(invalid="ignore"):
        converted = values.astype(dtype)
    changed = (converted != values) | ((converted < 0) != (values < 0))
    if changed.any():
        place = tuple(int(index) for index in np.argwhere(changed)[0])
        cause = f"{values[place]} is not a whole number of the type {np.dtype(dtype)}"
        raise InputError(f"{name}{list(place)}: {cause}")
    if values.dtype.kind == "f" and np.abs(converted, dtype=np.float64).max(initial=0) >= 1 << 53:
        cause = "has a value of 2**53 units or more, which a float may have rounded"
        raise InputError(f"{name} {cause}; pass only integers")
    return converted


def floats(values: NDArray[Any]) -> bytes:
    return np.asarray(values, np.float64).tobytes()


def in_parts(
    values: NDArray[Any], convert: Callable[[NDArray[Any]], bytes] = floats
) -> Callable[[], bytes]:
    """A function that gives the next few rows, and at the end none."""
    step = max(1, _PART_VALUES // max(1, values[:1].size))
    parts = (convert(values[start : start + step]) for start in range(0, len(values), step))
    return lambda: next(parts, b"")


def from_bytes(values: bytes, dtype: type[Scalar]) -> NDArray[Scalar]:
    """An array that its owner may change."""
    return np.frombuffer(values, dtype).copy()
