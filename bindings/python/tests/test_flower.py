"""A run of Flower's own simulation, in which each client is a Ray actor."""

import os

# Neither may report to its makers.
os.environ.update(FLWR_TELEMETRY_ENABLED="0", RAY_USAGE_STATS_ENABLED="0")

import itertools
import traceback
from types import SimpleNamespace

import keyhole
import numpy as np
import pytest
from flwr.app import Context, Error, Message, RecordDict
from flwr.client import NumPyClient
from flwr.clientapp import ClientApp
from flwr.common import Code, FitIns, FitRes, Status, ndarrays_to_parameters
from flwr.compat.common.recorddict_compat import fitres_to_recorddict
from flwr.server import LegacyContext, ServerConfig
from flwr.server.strategy import FedAvg
from flwr.server.workflow import DefaultWorkflow
from flwr.serverapp import ServerApp
from flwr.simulation import run_simulation
from flwr.supercore.task_identity import TaskIdentity
from keyhole.flower import KeyholeWorkflow, _settings, keyhole_mod
from keyhole.flower._server import _Round

CLIENTS, DROPS_OUT, CLIP, MAX_WEIGHT = 5, 3, 4.0, 500


def test_two_rounds_with_a_drop_out_give_the_plaintext_average():
    def fit(index, model):
        rng = np.random.default_rng(index)
        update = [array + rng.uniform(-1, 1, array.shape).astype(array.dtype) for array in model]
        if index == 0:
            update[0][0, 0] = 9
        return update, 100 * (index + 1)

    class Trainer(NumPyClient):
        def __init__(self, index):
            self.index = index

        def fit(self, parameters, config):
            return *fit(self.index, parameters), {}

    def leave(message, context, call_next):
        """It gives its keys, and is then gone, from the committee too."""
        step = message.content.config_records["keyhole"]["step"]
        if context.node_config["partition-id"] == DROPS_OUT and step != "keys":
            raise ConnectionError("gone")
        reply = call_next(message, context)
        arrays = [it for record in reply.content.array_records.values() for it in record.values()]
        assert not any(array.data for array in arrays), "an update left unmasked"
        return reply

    def client_fn(context):
        return Trainer(context.node_config["partition-id"]).to_client()

    start, models, histories = [np.zeros((20, 5), np.float32), np.zeros(5)], [], []
    server = ServerApp()

    @server.main()
    def main(grid, context):
        strategy = FedAvg(
            min_fit_clients=CLIENTS,
            min_available_clients=CLIENTS,
            fraction_evaluate=0,
            initial_parameters=ndarrays_to_parameters(start),
            evaluate_fn=lambda _round, model, _config: models.append(model),
        )
        legacy = LegacyContext(context, ServerConfig(num_rounds=2), strategy)
        workflow = KeyholeWorkflow(3, 2, max_weight=MAX_WEIGHT, clipping_range=CLIP)
        DefaultWorkflow(fit_workflow=workflow)(grid, legacy)
        histories.append(legacy.history)

    backend = {
        "init_args": {"num_cpus": 1, "include_dashboard": False},
        "client_resources": {"num_cpus": 1},
    }
    run_simulation(
        server, ClientApp(client_fn, [leave, keyhole_mod]), CLIENTS, backend_config=backend
    )

    assert len(models) == 3
    for before, after in itertools.pairwise(models):
        updates, weights = zip(
            *(fit(i, before) for i in range(CLIENTS) if i != DROPS_OUT), strict=True
        )
        rounding = len(weights) * CLIP / 2**21 * MAX_WEIGHT / sum(weights)
        for layer, found in enumerate(after):
            expected = np.average([it[layer].clip(-CLIP, CLIP) for it in updates], 0, weights)
            assert found.dtype == before[layer].dtype
            np.testing.assert_allclose(found, expected, rtol=1e-6, atol=rounding)
    assert histories[0].metrics_distributed_fit["keyhole_clipped"] == [(1, 1), (2, 1)]


def test_a_committee_keeps_the_threshold_or_the_settings_are_refused():
    assert _settings.committee(3, 2, sampled=5, clients=5) == (4, 2)
    assert _settings.committee(11, 4, sampled=100, clients=100) == (22, 4)
    with pytest.raises(keyhole.InputError, match="lower it to 2"):
        _settings.committee(5, 3, sampled=5, clients=5)


def test_a_fraction_gives_secagg_pluss_threshold_whoever_drops_out():
    # SecAgg+ makes 20 shares 21, and takes all the clients if it would have under 3.
    assert _settings.committee(0.2, 0.7, sampled=100, clients=100) == (43, 15)
    assert _settings.committee(0.2, 0.7, sampled=100, clients=50) == (43, 15)
    assert _settings.committee(0.01, 0.3, sampled=100, clients=100) == (100, 30)


def test_bad_clients_are_left_out_and_the_server_hears_nothing_of_an_update(monkeypatch):
    for name in ["_run_id", "_node_id", "_task_id"]:
        monkeypatch.setattr(TaskIdentity, name, 1)
    has_nan, bad_metrics, same_card = 5, 6, 7
    contexts = {node: Context(1, node, {}, RecordDict(), {}) for node in range(1, 8)}
    cards = []

    def train(message, context):
        update = np.array([context.node_id, np.nan if context.node_id == has_nan else 0])
        result = FitRes(Status(Code.OK, ""), ndarrays_to_parameters([update]), 1, {})
        return Message(fitres_to_recorddict(result, keep_input=True), reply_to=message)

    def answer(message):
        node = message.metadata.dst_node_id
        try:
            reply = keyhole_mod(message, contexts[node], train)
        except keyhole.Error as error:
            return Message(Error(0, "".join(traceback.format_exception(error))), reply_to=message)
        records = reply.content.config_records
        if "card" in records["keyhole"]:
            cards.append(records["keyhole"]["card"])
            records["keyhole"]["card"] = cards[0 if node == same_card else -1]
        if node == bad_metrics and "fitres.metrics" in records:
            records["fitres.metrics"]["loss"] = [1.0]
        return reply

    grid = SimpleNamespace(send_and_receive=lambda messages, timeout: map(answer, messages))
    model = ndarrays_to_parameters([np.zeros(2)])
    round_ = _Round(KeyholeWorkflow(3, 2, max_weight=1), grid, 1)
    total = round_.run(model, {node: FitIns(model, {}) for node in contexts})
    assert total.mean == pytest.approx([2.5, 0], abs=total.max_error)
    assert len(round_.failures) == 3 and "NaN" not in str(round_.failures)
