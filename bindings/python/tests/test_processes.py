"""Forks, threads and Ctrl-C."""

import fcntl
import os
import signal
import subprocess
import sys
import threading
import time

import keyhole
import numpy as np
import pytest


@pytest.fixture(autouse=True)
def heed_ctrl_c():
    """A shell starts its background jobs with that signal ignored."""
    old = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, old)


@pytest.mark.parametrize("scheme", ["lattice", "curve", "hiding"])
def test_forked_children_work_and_share_no_randomness(scheme, in_child):
    public, master = keyhole.setup(8, 9, 9, scheme=scheme)
    x = np.arange(32).reshape(4, 8) % 9
    key = master.key_gen([1] * 8)

    def encrypt():
        ciphertexts = (public or master).encrypt(x)
        assert key.decrypt(ciphertexts).tolist() == x.sum(axis=1).tolist()
        return ciphertexts.to_bytes()

    # The first call starts the parent's threads, which a child doesn't have.
    made = [encrypt(), in_child(encrypt), in_child(encrypt), encrypt()]
    assert all(isinstance(one, bytes) for one in made), made
    assert len(set(made)) == 4


def test_ctrl_c_stops_the_work_itself(monkeypatch):
    public, _ = keyhole.setup(8, 9, 9, scheme="curve")
    asked, released = [], threading.Event()

    class ManyRows:
        def __call__(self):
            asked.append(None)
            if len(asked) == 2:
                os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.02)
            return bytes(64 if len(asked) < 6000 else 0)

        def __del__(self):
            released.set()

    monkeypatch.setattr(keyhole._arrays, "in_parts", lambda _: ManyRows())
    with pytest.raises(KeyboardInterrupt):
        public.encrypt([0] * 8)
    # The worker lets go of its rows when it ends, and the next call hands them back to Python.
    for _ in range(600):
        public.to_bytes()
        if released.wait(0.1):
            return
    pytest.fail("the work goes on")


def test_other_threads_run_during_a_call_and_ctrl_c_ends_its_wait_for_a_lock():
    _, master = keyhole.setup(4, 9, 9, scheme="curve")
    master.save("master")
    with open("master.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            master.key_gen([1, 0, 0, 0])
    assert master.keys_used == 0


def test_python_exits_cleanly_while_a_daemon_thread_converts_rows():
    program = """if True:
        import keyhole, sys, threading, time
        public, _ = keyhole.setup(8, 9, 9, scheme="curve")
        converting = threading.Event()

        def next_rows():
            converting.set()
            time.sleep(0.2)
            return bytes(64)

        class SlowToExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.5)

        sys.slow, keyhole._arrays.in_parts = SlowToExit(), lambda _: next_rows
        threading.excepthook = lambda _: None
        threading.Thread(target=public.encrypt, args=[[0] * 8], daemon=True).start()
        converting.wait()
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_child_exits_though_it_was_forked_while_a_thread_converted_rows():
    program = """if True:
        import keyhole, os, signal, sys, threading
        public, _ = keyhole.setup(8, 9, 9, scheme="curve")
        converting, forked, parts = threading.Event(), threading.Event(), [b"", bytes(64)]

        def next_rows():
            converting.set()
            forked.wait()
            return parts.pop()

        keyhole._arrays.in_parts = lambda _: next_rows
        threading.Thread(target=public.encrypt, args=[[0] * 8]).start()
        converting.wait()
        if os.fork() == 0:
            signal.alarm(60)
            sys.exit()
        forked.set()
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
