"""Functional encryption: a key reveals one result computed from encrypted data, and not the data.

The names here are for inner products, which are weighted sums of a vector's values.

>>> import keyhole
>>> public, master = keyhole.setup(length=3, max_x=1000, max_y=100)
>>> ciphertexts = public.encrypt([[700, -20, 5], [1, 2, 3]])
>>> key = master.key_gen([1, 50, -100])
>>> key.decrypt(ciphertexts).tolist()
[-800, -199]

The modules `login`, `classifier`, `aggregation` and `cloud` each have the parties of one protocol.
`keyhole.flower` runs `aggregation` inside Flower, a framework for federated learning.

The names in each module's `__all__` are the public ones. None of this has been audited.
"""

from . import aggregation, classifier, cloud, login
from ._errors import BudgetError, Error, FileError, InputError, ProtocolError, ServerError
from ._inner_product import Ciphertexts, FunctionKey, MasterKey, Params, PublicKey, setup
from ._native import VERSION as _VERSION
from ._stored import from_bytes, load

__version__: str = _VERSION

__all__ = [
    "BudgetError",
    "Ciphertexts",
    "Error",
    "FileError",
    "FunctionKey",
    "InputError",
    "MasterKey",
    "Params",
    "ProtocolError",
    "PublicKey",
    "ServerError",
    "aggregation",
    "classifier",
    "cloud",
    "from_bytes",
    "load",
    "login",
    "setup",
]
