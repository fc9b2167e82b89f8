from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace

import keyhole
import numpy as np
import pytest
from keyhole import cloud

TIMES = np.datetime64("2024-05-06T08:00", "ns") + np.arange(6) * np.timedelta64(20, "m")
VALUES = np.array([36.6, 36.7, -0.1, 37.0, 36.9, 38.2], np.float32)


@pytest.fixture
def site():
    operator = cloud.Operator()
    operator.sign(cloud.new_user(name, name) for name in ["owner", "reader"]).save("users")
    operator.public_key.save("operator")
    with (
        cloud.Server("cloud.db", "users", "operator") as server,
        cloud.Client(server.url, "owner", "users", "operator") as owner,
        cloud.Client(server.url, "reader", "users", "operator") as reader,
    ):
        owner.create_stream("heat", decimals=1, bits=16, buckets=timedelta(hours=1), min_count=2)
        assert owner.upload("heat", TIMES, VALUES) == 6
        yield SimpleNamespace(url=server.url, owner=owner, reader=reader)


def test_a_reader_gets_the_exact_sum_until_a_revocation(site):
    owner, reader = site.owner, site.reader
    assert owner.upload("heat", TIMES, VALUES) == 0
    owner.grant("heat", "reader", end="2024-05-06T09:00")
    assert reader.sum("heat", owner="owner") == cloud.Sum(count=3, sum=Decimal("73.2"))
    times, values = reader.readings("heat", owner="owner")
    assert (times == TIMES[:3]).all() and values.tolist() == [36.6, 36.7, -0.1]
    assert owner.revoke("heat", "reader") == 1
    with pytest.raises(keyhole.ServerError, match="no grant"):
        reader.sum("heat", owner="owner")
    owner.rekey("heat")
    owner.recover()
    assert owner.delete("heat", TIMES[5], None) == 1
    assert owner.sum("heat") == cloud.Sum(count=5, sum=Decimal("147.1"))
    owner.delete_stream("heat")
    assert owner.streams() == []


def test_a_group_with_a_grant_of_aggregates_gets_only_closed_buckets(site):
    owner, reader = site.owner, site.reader
    assert sorted(owner.group("ward", admit=["reader"])) == ["owner", "reader"]
    owner.grant("heat", cloud.Group("owner", "ward"), aggregates=True)
    assert owner.close_buckets("heat", TIMES[3], "2024-05-06T10:00") == 1
    hour = cloud.Sum(count=3, sum=Decimal("112.1"))
    assert reader.buckets("heat", owner="owner") == {np.datetime64("2024-05-06T09:00", "us"): hour}
    assert reader.sum("heat", owner="owner") == hour
    with pytest.raises(keyhole.ServerError, match="no grant"):
        reader.readings("heat", owner="owner")


def test_a_time_means_the_same_in_each_form(site):
    east = timezone(timedelta(hours=2))
    forms = ["2024-05-06 09:00", "2024-05-06T11:00+02:00", datetime(2024, 5, 6, 9), TIMES[3]]
    texts = ["2024-05-06T09:00:00.000000000Z", "2024-05-06T03:10:00.1-0530"]
    for start in [*forms, *texts, datetime(2024, 5, 6, 11, tzinfo=east)]:
        assert site.owner.sum("heat", start).count == 3
    assert site.owner.sum("heat", date(2024, 5, 6), "2024-05-07").count == 6


def test_a_value_that_a_float_would_round_is_exact_or_refused(site):
    large, times = 2**53 + 1, ["2024-05-06", "2024-05-07"]
    site.owner.create_stream("bytes", bits=64)
    for values in [[large, 1.0], [Decimal(large), 1]]:
        with pytest.raises(keyhole.InputError, match="may have rounded"):
            site.owner.upload("bytes", times, values)
    site.owner.upload("bytes", times, np.array([large, 1], object))
    assert site.owner.sum("bytes").sum == large + 1


def test_bad_readings_are_refused_and_add_nothing(site):
    day = "2024-05-07"
    for times, values, cause in [
        ([1714982400], [1], "must be a datetime"),
        (["240506"], [1], "240506"),
        (["now"], [1], "now"),
        (["2024-02-30"], [1], "day"),
        (["2024-05-07T08:00.5"], [1], "not a time"),
        (np.array(["NaT"], "M8[s]"), [1], "not a time"),
        (["soon"], [1], "soon"),
        (["NaT"], [1], "not a time"),
        ([f"{day}T00:00:00.0000001"], [1], "whole microseconds"),
        ([day], [1.25], "round=True"),
        ([day], [np.nan], "nan"),
        ([day], [2**62], "too large"),
        ([day], [5000], "50000"),
        ([day], [1, 2], "shape"),
        (TIMES[:1], [1], "another value"),
    ]:
        with pytest.raises(keyhole.InputError, match=cause):
            site.owner.upload("heat", times, values)
    assert site.owner.upload("heat", [day], [1.26], round=True) == 1
    assert site.owner.sum("heat") == cloud.Sum(count=7, sum=Decimal("186.6"))


def test_a_client_refuses_a_forked_child_and_its_files_serve_the_command_line(
    site, command, in_child
):
    assert "after the fork" in str(in_child(site.owner.streams))
    site.owner.close()
    with pytest.raises(keyhole.InputError, match="closed"):
        site.owner.streams()
    flags = f"--server {site.url} --keys owner --directory users --operator operator"
    with open("more.csv", "w") as file:
        file.write("t,v\n2024-05-07 06:00,40.5\n")
    command(f"cloud upload heat more.csv --time t --value v {flags}")
    assert command(f"cloud sum heat --from 2024-05-06T09:00 {flags}")["sum"] == 152.6
    with cloud.Client(site.url, "owner", "users", "operator") as owner:
        assert owner.sum("heat", "2024-05-07T06:00") == cloud.Sum(count=1, sum=Decimal("40.5"))
