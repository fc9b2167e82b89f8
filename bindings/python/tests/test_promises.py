"""What a release promises: its public names, and that it reads the files of earlier ones."""

import dataclasses
import inspect
from pathlib import Path

import keyhole
import pytest
from conftest import REPOSITORY


def signature(function):
    found = inspect.signature(function)
    bare = [it.replace(annotation=it.empty) for it in found.parameters.values()]
    return str(inspect.Signature([it for it in bare if it.name != "self"]))


def public_names(module):
    for name in module.__all__:
        item, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.ismodule(item):
            yield from public_names(item)
        elif inspect.isfunction(item):
            yield path + signature(item)
        elif issubclass(item, BaseException):
            yield f"{path}: {', '.join(base.__name__ for base in item.__bases__)}"
        else:
            is_made_by_calls = item.__init__ is keyhole._stored.Wrapper.__init__
            yield path if is_made_by_calls else path + signature(item.__init__)
            for member, value in inspect.getmembers(item):
                if not member.startswith("_") and not dataclasses.is_dataclass(item):
                    yield f"{path}.{member}" + (signature(value) if callable(value) else "")
                elif isinstance(value, property):
                    yield f"{path}.{member}"


def test_the_public_names_are_the_listed_ones():
    """Add a line for a new name. A line that was released may only gain optional arguments."""
    from keyhole import flower  # The other tests here run without Flower too.

    listed = Path(__file__).with_name("public_names.txt").read_text().splitlines()
    assert [*public_names(keyhole), *public_names(flower)] == listed


@pytest.mark.parametrize("scheme, results", [("lattice", [8, -9]), ("curve", [1.115, -3.005])])
def test_the_golden_files_decrypt(scheme, results):
    folder = REPOSITORY / "tests/formats/v1/vectors"
    key = keyhole.load(folder / f"{scheme}_function_keys.bin")
    assert key.decrypt(keyhole.load(folder / f"{scheme}_ciphertexts.bin")).tolist() == results
