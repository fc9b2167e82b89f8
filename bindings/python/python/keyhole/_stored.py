"""Objects that can be saved, in the files that the command line reads and writes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from . import _checks as check
from . import _native
from ._checks import StrPath
from ._errors import InputError

if TYPE_CHECKING:
    # It is in `typing` only from Python 3.11.
    from typing_extensions import Self


_CLASSES: dict[str, type[Wrapper]] = {}


class Wrapper:
    """A class around a Rust value."""

    _handle: _native.Handle

    def __init_subclass__(cls) -> None:
        # Reprs, pickles and the native functions all name a class as users import it.
        cls.__module__ = cls.__module__.removesuffix("._inner_product")
        _CLASSES[f"{cls.__module__}.{cls.__name__}"] = cls

    def __init__(self, *arguments: object) -> None:
        name = type(self).__name__
        raise InputError(f"a {name} is not made by calling its class; see help({name})")

    @classmethod
    def _of(cls, handle: _native.Handle) -> Self:
        made = object.__new__(cls)
        made._handle = handle
        return made

    @classmethod
    def _unwrap(cls, name: str, value: object) -> _native.Handle:
        return check.instance(name, value, cls)._handle

    def _details(self) -> str:
        """What a repr shows. It is never a secret."""
        return ""

    def __repr__(self) -> str:
        name = f"{type(self).__module__}.{type(self).__name__}"
        return f"<{name} {self._details()}".rstrip() + ">"

    def __reduce__(self) -> tuple[Any, ...]:
        raise InputError(f"{self!r} can't be pickled or copied; make one in each process")


class Stored(Wrapper):
    """A class whose objects can be saved and pickled."""

    _SECRET: ClassVar[bool] = False

    def save(self, path: StrPath, *, replace: bool = False) -> None:
        """Writes this object to a file, which `keyhole.load` and the `keyhole` command read.

        The file is written whole or not at all. If it holds a secret, only its owner can read it.
        An existing file raises `FileError`, unless `replace` is true.
        """
        _native.save(self._handle, check.path("path", path), self._SECRET, bool(replace))

    def to_bytes(self) -> bytes:
        """The bytes that `save` would write, for `keyhole.from_bytes`.

        Python never wipes bytes, so those of a secret stay in this process's memory.
        """
        return _native.to_bytes(self._handle)

    def __reduce__(self) -> tuple[Any, ...]:
        return from_bytes, (self.to_bytes(),)

    @classmethod
    def _given(cls, name: str, value: object) -> Self:
        """An argument that is either an object of this class or the path of its file."""
        if isinstance(value, Wrapper):
            return check.instance(name, value, cls)
        path = check.path(name, value)
        return check.instance(f"{name} ({path})", load(path), cls)


def load(path: StrPath) -> Any:
    """Reads a file that `save` or the command line wrote, and gives an object of the right class.

    Ciphertexts are read into memory whole. A master key stays in its file, with its budget.
    """
    name, handle = _native.load(check.path("path", path))
    return _CLASSES[name]._of(handle)


def from_bytes(stored: bytes) -> Any:
    """Like `load`, from what `to_bytes` gave. A master key can only be loaded from its file."""
    name, handle = _native.from_bytes(check.message("stored", stored))
    return _CLASSES[name]._of(handle)


# Pickles name it, so its name must be the public one.
from_bytes.__module__ = "keyhole"
