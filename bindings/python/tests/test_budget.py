"""No copy of a master key escapes its budget."""

import copy
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import keyhole
import pytest

ROWS = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]


@pytest.fixture
def master():
    return keyhole.setup(4, 9, 9, scheme="curve")[1]


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_it_is_not_pickled_or_copied(master, duplicate):
    with pytest.raises(keyhole.BudgetError, match="save"):
        duplicate(master)


def test_its_file_keeps_the_count_for_everyone_who_loads_it(master):
    master.key_gen(ROWS[0])
    master.save("master")
    keyhole.load("master").key_gen(ROWS[1])
    with pytest.raises(keyhole.BudgetError):
        master.key_gen(ROWS[2])
    master.save("master")
    with pytest.raises(keyhole.BudgetError, match="budget of its own"):
        master.save("backup")
    with open("master", "rb") as file, pytest.raises(keyhole.InputError, match="master key"):
        keyhole.from_bytes(file.read())


def test_it_has_a_repr_without_its_file(master):
    master.save("master")
    loaded = keyhole.load("master")
    os.remove("master")
    assert repr(loaded) == "<keyhole.MasterKey scheme='curve' length=4>"


def test_threads_share_one_budget(master):
    def is_served(weights):
        try:
            return len(master.key_gen(weights)) == 1
        except keyhole.BudgetError:
            return False

    with ThreadPoolExecutor(len(ROWS)) as threads:
        assert sum(threads.map(is_served, ROWS)) == master.keys_used == 2


def test_a_failed_save_loses_nothing(master):
    master.key_gen(ROWS[0])
    with pytest.raises(keyhole.FileError, match="no/folder"):
        master.save("no/folder")
    master.key_gen(ROWS[1])
    assert master.keys_used == 2


def test_a_forked_child_can_only_share_a_saved_budget(master, in_child):
    for escape in [lambda: master.key_gen(ROWS[0]), lambda: master.save("child")]:
        assert isinstance(in_child(escape), keyhole.BudgetError)
    master.save("master")
    assert len(in_child(lambda: master.key_gen(ROWS[:2]))) == 2
    with pytest.raises(keyhole.BudgetError):
        master.key_gen(ROWS[2])
