"""Inner products of encrypted vectors with the weights in a key."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _native
from . import _checks as check
from ._checks import StrPath
from ._errors import BudgetError, InputError
from ._stored import Stored, Wrapper


@dataclass(frozen=True, kw_only=True)
class Params:
    """The arguments of `setup` that every key and ciphertext of that setup records."""

    __module__ = "keyhole"

    scheme: str
    length: int
    max_x: float
    max_y: float
    decimals: int | None


class _OfSetup(Wrapper):
    @property
    def params(self) -> Params:
        """The scheme, length, bounds and decimals that `setup` was given."""
        scheme, length, max_x, max_y, decimals = _native.params(self._handle)
        return Params(scheme=scheme, length=length, max_x=max_x, max_y=max_y, decimals=decimals)

    def _details(self) -> str:
        return f"scheme={self.params.scheme!r} length={self.params.length}"

    def _encrypt(self, vectors: ArrayLike) -> Ciphertexts:
        rows = np.atleast_2d(_arrays.rows("vectors", vectors, self.params.length))
        return Ciphertexts._of(_native.encrypt(self._handle, _arrays.in_parts(rows)))


class Ciphertexts(_OfSetup, Stored):
    """Encrypted rows, from `encrypt`. `len` gives their number."""

    def __len__(self) -> int:
        return _native.rows(self._handle)

    def _details(self) -> str:
        return f"{super()._details()} rows={len(self)}"


class PublicKey(_OfSetup, Stored):
    """The key that encrypts, from `setup`. Anyone may have it."""

    def encrypt(self, vectors: ArrayLike) -> Ciphertexts:
        """Encrypts rows of the shape (rows, length). One vector counts as one row.

        With the scheme "lattice", pass many rows in one call: they are encrypted together, so
        thousands cost little more than one. A value that is out of bounds raises `InputError`.

        >>> public, master = keyhole.setup(length=2, max_x=1, max_y=1, decimals=2)
        >>> public.encrypt([[0.5, -0.25], [1, 0]])
        <keyhole.Ciphertexts scheme='lattice' length=2 rows=2>
        """
        return self._encrypt(vectors)


class FunctionKey(_OfSetup, Stored):
    """Opens the inner product of each encrypted row with one or more rows of weights.

    It comes from `MasterKey.key_gen`. Its file shows the weights, except with `scheme="hiding"`.
    `len` gives the number of rows of weights.
    """

    _SECRET = True
    # A file doesn't say whether its one key came from a vector or from a matrix of one row.
    _keeps_axis: bool = False

    def __len__(self) -> int:
        return _native.keys(self._handle)[0]

    @property
    def max_error(self) -> float:
        """The most that rounding to `decimals` can have changed any result."""
        return _native.keys(self._handle)[1]

    def decrypt(self, ciphertexts: Ciphertexts) -> NDArray[Any]:
        """Gives the inner product of each encrypted row with each row of this key's weights.

        The shape is (rows,) if `key_gen` was given one vector, and (rows, keys) if it was given a
        matrix. A file doesn't record that, so a loaded key with one row always gives (rows,).
        The results are `int64` and exact if the setup has no decimals, and otherwise `float64`.

        >>> public, master = keyhole.setup(length=4, max_x=1, max_y=2, decimals=2)
        >>> key = master.key_gen([[1, 1, 0, 0], [0, 0, 2, 0]])
        >>> key.decrypt(public.encrypt([[0.5, 0.25, -1, 0]])).tolist()
        [[0.75, -2.0]]
        """
        found = _native.decrypt(self._handle, Ciphertexts._unwrap("ciphertexts", ciphertexts))
        dtype: Any = np.int64 if self.params.decimals is None else np.float64
        results = _arrays.from_bytes(found, dtype)
        return results.reshape(-1, len(self)) if self._keeps_axis or len(self) > 1 else results

    def _details(self) -> str:
        return f"{super()._details()} keys={len(self)}"

    def __reduce__(self) -> tuple[Any, ...]:
        return *super().__reduce__(), {"_keeps_axis": self._keeps_axis}


class MasterKey(_OfSetup):
    """The secret that makes function keys, and so opens everything. It comes from `setup`.

    Whoever holds `length` independent function keys can solve for the whole vector. So a master key
    has a budget, `max_keys`, and counts the keys that it makes. It counts in memory until `save`,
    and from then on in that file, which processes can share. It can't be pickled or copied, since
    the copy would count on its own.
    """

    def key_gen(self, weights: ArrayLike) -> FunctionKey:
        """Makes a key for weights of the shape (length,), or one for each row of (keys, length).

        Past the budget it raises `BudgetError`, and makes no key. The budget only stops solving by
        linear algebra, so check the weights too: one key for (1000, 1) reveals two small values.

        After a `FileError` or Ctrl-C the weights may have been counted. Asking for the same ones
        again is safe, and uses no more of the budget, except with `scheme="hiding"`.

        >>> public, master = keyhole.setup(length=2, max_x=9, max_y=9)
        >>> key = master.key_gen([1, 1])
        >>> master.keys_used, master.max_keys
        (1, 1)
        """
        length = self.params.length
        rows = _arrays.rows("weights", weights, length)
        key = FunctionKey._of(_native.key_gen(self._handle, _arrays.floats(rows), length))
        key._keeps_axis = rows.ndim == 2
        return key

    def encrypt(self, vectors: ArrayLike) -> Ciphertexts:
        """Like `PublicKey.encrypt`, for `scheme="hiding"`, which has no public key."""
        if self.params.scheme != "hiding":
            raise InputError("this setup has a public key, so encrypt with that")
        return self._encrypt(vectors)

    def public_key(self) -> PublicKey:
        """Derives the public key again."""
        return PublicKey._of(_native.public_key(self._handle))

    @property
    def keys_used(self) -> int:
        """How much of the budget is used: the number of linearly independent rows of weights.

        With `scheme="hiding"` every row counts, since that master key remembers no weights.
        """
        return _native.budget(self._handle)[0]

    @property
    def max_keys(self) -> int:
        """The most that `keys_used` can reach."""
        return _native.budget(self._handle)[1]

    def save(self, path: StrPath, *, replace: bool = False) -> None:
        """Moves the key and its budget to a file that only its owner can read.

        Each `key_gen` then records its weights there before it returns. Never copy that file, or
        restore an older one: it would forget the keys that were made since.
        """
        _native.save_master(self._handle, check.path("path", path), bool(replace))

    def __reduce__(self) -> tuple[Any, ...]:
        raise BudgetError(
            "a copy of a master key would have a budget of its own; "
            "save() it once, and keyhole.load() that file in each process"
        )


@overload
def setup(
    length: int,
    max_x: float,
    max_y: float,
    *,
    decimals: int | None = ...,
    max_keys: int | None = ...,
    scheme: Literal["lattice", "curve"] = ...,
) -> tuple[PublicKey, MasterKey]: ...
@overload
def setup(
    length: int,
    max_x: float,
    max_y: float,
    *,
    decimals: int | None = ...,
    max_keys: int | None = ...,
    scheme: Literal["hiding"],
) -> tuple[None, MasterKey]: ...
def setup(
    length: int,
    max_x: float,
    max_y: float,
    *,
    decimals: int | None = None,
    max_keys: int | None = None,
    scheme: str = "lattice",
) -> tuple[PublicKey | None, MasterKey]:
    """Makes the public key and the master key, for vectors of `length` values.

    Data must lie within ±`max_x`, and weights within ±`max_y`. With `decimals`, both are rounded to
    that many decimal places. Without it, a fraction is an error. `max_keys` is how many independent
    function keys the master key will make, by default half the length, rounded up.

    The scheme "lattice" is post-quantum and fast, with a large public key. "curve" has small keys
    and is much slower. "hiding" keeps the weights secret too; it has no public key, so its master
    key encrypts.

    >>> public, master = keyhole.setup(length=2, max_x=9, max_y=9, scheme="hiding")
    >>> public is None
    True
    >>> master.key_gen([2, -1]).decrypt(master.encrypt([[3, 4]])).tolist()
    [2]
    """
    handle = _native.setup(
        check.whole("length", length),
        (check.real("max_x", max_x), check.real("max_y", max_y)),
        check.optional(check.whole, "decimals", decimals),
        check.optional(check.whole, "max_keys", max_keys),
        check.choice("scheme", scheme, "lattice", "curve", "hiding"),
    )
    master = MasterKey._of(handle)
    return None if scheme == "hiding" else master.public_key(), master
