"""The exceptions. Each one's text names its cause."""


class Error(Exception):
    """The base of every exception that Keyhole raises."""

    __module__ = "keyhole"


class InputError(Error, ValueError, TypeError):
    """An argument, or what a file holds, can't be used. The text may quote a value of yours."""

    __module__ = "keyhole"


class BudgetError(Error):
    """The call would pass a budget of keys or of privacy, or make a copy that escapes one."""

    __module__ = "keyhole"


class FileError(Error, OSError):
    """A file can't be read or written."""

    __module__ = "keyhole"


class ServerError(Error):
    """A server refused the request, can't be reached, or can't start."""

    __module__ = "keyhole"


class ProtocolError(Error):
    """A party of an aggregation refused another's message, or a step came out of turn."""

    __module__ = "keyhole"
