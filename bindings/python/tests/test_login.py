import base64
import json
import shutil

import keyhole
import numpy as np
import pytest
from keyhole import login

FACE, STRANGER, BLUR = np.random.default_rng(1).normal(size=(3, 128))
AGAIN = FACE + BLUR / 2


@pytest.fixture
def site():
    operator = login.Operator.init("operator", "keys", embedding=128, threshold=0.5)
    with login.Server("keys", "login.db") as server:
        yield operator, server.url


def test_match_finds_the_plaintext_cosine_in_each_form_of_capture():
    cosine = FACE @ AGAIN / np.linalg.norm(FACE) / np.linalg.norm(AGAIN)
    np.save("face.npy", FACE.astype(np.float32))
    for enrol in [FACE, FACE.tolist(), "face.npy", [FACE, "face.npy"], np.stack([FACE, FACE])]:
        found = login.match(enrol, AGAIN[np.newaxis], threshold=0.5)
        assert found and found.cosine == pytest.approx(cosine, abs=0.08)
    assert not login.match(FACE, STRANGER, threshold=0.5)


def test_an_account_logs_in_locks_and_is_revoked(site):
    operator, url = site
    invitation = operator.invite("ada")
    device = login.Device.enrol("phone", invitation, FACE, url, name="phone")
    with pytest.raises(keyhole.ServerError, match="has been used"):
        login.Device.enrol("laptop", invitation, FACE, url)

    outcome = device.log_in(AGAIN, url)
    claims = json.loads(base64.urlsafe_b64decode(outcome.token.split(".")[1] + "=="))
    assert outcome and claims["sub"] == "ada" and outcome.token not in repr(outcome)

    with pytest.raises(keyhole.InputError, match="capture: "):
        device.log_in(FACE * np.nan, url)
    outcomes = [device.log_in(STRANGER, url) for _ in range(6)]
    assert [it.status for it in outcomes] == ["rejected"] * 5 + ["locked"] and not any(outcomes)
    assert operator.devices("ada", url).locked
    assert not operator.unlock("ada", url).locked
    assert login.Device("phone").log_in(AGAIN, url)

    assert operator.revoke("ada", url, name="phone").devices[0].revoked
    assert device.log_in(AGAIN, url).status == "revoked"
    assert operator.restore(url) == 1


def test_the_operator_sees_that_a_copy_of_a_device_was_used(site):
    operator, url = site
    device = login.Device.enrol("phone", operator.invite("ada"), FACE, url)
    shutil.copytree("phone", "copy")
    assert device.log_in(AGAIN, url)
    assert operator.devices("ada", url).devices[0].last_copied is None
    assert login.Device("copy").log_in(AGAIN, url).status == "copied"
    [status] = operator.devices("ada", url).devices
    assert status.last_copied >= status.last_accepted >= status.enrolled


def test_a_device_follows_a_rotation_and_reports_a_stopped_server(site):
    operator, url = site
    device = login.Device.enrol("phone", operator.invite("ada"), FACE, url)
    operator.rotate("keys", operator_key=True)
    with login.Server("keys", "login.db") as server:
        assert device.log_in(AGAIN, server.url)
    with pytest.raises(keyhole.ServerError, match="reach"):
        device.log_in(AGAIN, server.url)


def test_folders_pass_both_ways_with_the_command_line(site, command):
    operator, url = site
    np.save("face.npy", FACE)
    command("login invite ada --operator operator --out theirs")
    login.Device.enrol("phone", "theirs", FACE, url)
    assert command(f"login try face.npy --device phone --server {url}")["accepted"]
    operator.invite("ada").save("ours")
    command(f"login enrol face.npy --invitation ours --device laptop --server {url}")
    assert login.Device("laptop").log_in(AGAIN, url)


@pytest.mark.parametrize(
    "probe, cause",
    [
        (b"\x93NUMPY\x01\x00\x76\x00{", "not a whole .npy"),
        (b"\x89PNG", "probe: "),
        ({"iris_codes": object()}, "not a template"),
        ({"iris_template": None, "error": {"message": "no pupil"}}, "no pupil"),
        (np.zeros((2, 128)), "one dimension"),
        (np.ones(256), "256"),
        (None, "real numbers"),
    ],
)
def test_bad_captures_are_refused_by_their_cause(probe, cause):
    with pytest.raises(keyhole.InputError, match=cause):
        login.match(FACE, probe, threshold=0.5)
