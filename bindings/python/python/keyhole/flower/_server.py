"""The server's side of a round."""

import logging
import math
import secrets
from collections.abc import Callable, Iterable
from typing import Any

import flwr.compat.common.recorddict_compat as compat
import numpy as np
from flwr.app import ConfigRecord, Context, Message, MessageType, RecordDict
from flwr.common import FitIns, FitRes, Parameters, ndarrays_to_parameters, parameters_to_ndarrays
from flwr.server import LegacyContext
from flwr.server.workflow.constant import MAIN_CONFIGS_RECORD, MAIN_PARAMS_RECORD, Key
from flwr.serverapp import Grid

from .. import _checks as check
from .._errors import Error, ProtocolError
from .._stored import from_bytes
from ..aggregation import Aggregator, Card, Group, Identity, Sum
from . import _settings
from ._messages import RECORD, Fields, model_hash

_log = logging.getLogger("flwr.keyhole")


class KeyholeWorkflow:
    """The `fit_workflow` of Flower's `DefaultWorkflow`, for clients that have `keyhole_mod`.

    It takes the arguments of `SecAggPlusWorkflow`. The strategy's `aggregate_fit` gets the weighted
    mean as every client's parameters. Clipping is logged, and is counted in the round's fit metrics
    as "keyhole_clipped". A round with too few clients or members is logged, and changes nothing.
    """

    def __init__(
        self,
        num_shares: float,
        reconstruction_threshold: float,
        *,
        max_weight: float = 1000.0,
        clipping_range: float = 8.0,
        quantization_range: int = 1 << 22,
        modulus_range: int = 1 << 32,
        timeout: float | None = None,
    ) -> None:
        """`modulus_range` has no effect, since Keyhole sizes its sums so that none can overflow."""
        self.num_shares = _settings.share_or_count("num_shares", num_shares)
        self.reconstruction_threshold = _settings.share_or_count(
            "reconstruction_threshold", reconstruction_threshold
        )
        if not 0 < check.real("max_weight", max_weight) < math.inf:
            raise check.refusal("max_weight", "positive and finite", max_weight)
        self.max_weight = math.ceil(max_weight)
        self.clipping_range = check.real("clipping_range", clipping_range)
        self.quantization_range = check.whole("quantization_range", quantization_range, 33)
        self.timeout = check.optional(check.real, "timeout", timeout)

    def __call__(self, grid: Grid, context: Context) -> None:
        """Runs one round of training."""
        legacy = check.instance("context", context, LegacyContext)
        config: Fields = dict(legacy.state.config_records[MAIN_CONFIGS_RECORD])
        number: int = config[Key.CURRENT_ROUND]
        model = compat.arrayrecord_to_parameters(
            legacy.state.array_records[MAIN_PARAMS_RECORD], True
        )
        sampled = legacy.strategy.configure_fit(number, model, legacy.client_manager)
        if not sampled:
            _log.info("the strategy chose no clients")
            return
        # Settings that these clients can't meet are the user's to mend, so that error ends the run.
        clients = len(sampled)
        _settings.committee(self.num_shares, self.reconstruction_threshold, clients, clients)

        round_ = _Round(self, grid, number)
        try:
            total = round_.run(model, {proxy.node_id: orders for proxy, orders in sampled})
        except ProtocolError as error:
            _log.error("round %d has no sum: %s", number, error)
            return

        mean, proxies = _shaped_like(model, total), {proxy.node_id: proxy for proxy, _ in sampled}
        results = [
            (proxies[node], FitRes(result.status, mean, result.num_examples, result.metrics))
            for node, result in round_.results.items()
        ]
        clipped = sum(round_.clipped[node] for node in round_.results)
        if clipped:
            _log.warning("clients clipped %d values to ±%g", clipped, self.clipping_range)
        parameters, metrics = legacy.strategy.aggregate_fit(number, results, [*round_.failures])
        if parameters:
            record = compat.parameters_to_arrayrecord(parameters, keep_input=True)
            legacy.state.array_records[MAIN_PARAMS_RECORD] = record
            legacy.history.add_metrics_distributed_fit(
                number, metrics | {"keyhole_clipped": clipped}
            )


def _shaped_like(model: Parameters, total: Sum) -> Parameters:
    arrays = parameters_to_ndarrays(model)
    parts = np.split(total.mean, np.cumsum([array.size for array in arrays])[:-1])
    # The mean of integers, such as a count of batches, stays a float.
    types = [array.dtype if array.dtype.kind == "f" else np.float64 for array in arrays]
    return ndarrays_to_parameters(
        [
            part.reshape(old.shape).astype(new)
            for part, old, new in zip(parts, arrays, types, strict=True)
        ]
    )


class _Round:
    def __init__(self, settings: KeyholeWorkflow, grid: Grid, number: int) -> None:
        self.settings, self.grid, self.number = settings, grid, number
        self.results: dict[int, FitRes] = {}
        self.clipped: dict[int, int] = {}
        self.failures: list[BaseException] = []

    def run(self, model: Parameters, orders: dict[int, FitIns]) -> Sum:
        settings, identity = self.settings, Identity()
        cards: dict[int, Card] = {}
        ids = {identity.card.id}

        def take_card(node: int, reply: Fields, _: RecordDict) -> None:
            card = check.instance("a card", from_bytes(reply["card"]), Card)
            if card.id in ids:
                raise ProtocolError("another node has sent the same card")
            ids.add(card.id)
            cards[node] = card

        self.ask("keys", {key: {} for key in orders}, take_card)
        try:
            size, minimum = _settings.committee(
                settings.num_shares, settings.reconstruction_threshold, len(orders), len(cards)
            )
        except Error as error:
            raise ProtocolError(f"too few clients answered: {error}") from None
        roster, members = list(cards), secrets.SystemRandom().sample(list(cards), size)
        group = Group(identity.card, cards.values(), [cards[node] for node in members], minimum)
        aggregator = Aggregator(
            group,
            identity,
            self.number,
            length=sum(array.size for array in parameters_to_ndarrays(model)),
            clip=settings.clipping_range,
            bits=(settings.quantization_range - 1).bit_length(),
            max_weight=settings.max_weight,
            model=model_hash(model),
        )
        announced: Fields = {"group": group.to_bytes(), "announcement": aggregator.announcement()}
        submissions: dict[int, bytes] = {}
        shares: list[list[bytes]] = []

        def take_update(node: int, reply: Fields, content: RecordDict) -> None:
            result = compat.recorddict_to_fitres(content, keep_input=False)
            self.clipped[node] = check.large("the count of clipped values", reply["clipped"])
            shares.append(aggregator.receive(reply["submission"]))
            submissions[node], self.results[node] = reply["submission"], result

        training = dict.fromkeys(roster, announced | {"max_weight": settings.max_weight})
        self.ask("train", training, take_update, orders)
        forwarded = {
            node: announced | {"shares": [all_of_one[place] for all_of_one in shares]}
            for place, node in enumerate(members)
        }
        present = self.consult("receipt", forwarded, aggregator.accept_receipt)
        proposal = {key: {"proposal": aggregator.propose()} for key in present}
        for place in aggregator.omitted():
            aggregator.take_out(submissions[roster[place]])
            del self.results[roster[place]]
        voters = self.consult("vote", proposal, aggregator.accept_vote)
        quorum = {key: {"quorum": aggregator.quorum()} for key in voters}
        self.consult("answer", quorum, aggregator.accept_answer)
        return aggregator.finish()

    def consult(
        self, step: str, requests: dict[int, Fields], accept: Callable[[bytes], None]
    ) -> list[int]:
        return self.ask(step, requests, lambda _node, reply, _content: accept(reply[step]))

    def ask(
        self,
        step: str,
        requests: dict[int, Fields],
        take: Callable[[int, Fields, RecordDict], Any],
        orders: dict[int, FitIns] | None = None,
    ) -> list[int]:
        """Gives the nodes whose replies `take` accepted. The round goes on without the others."""
        messages = []
        for node, fields in requests.items():
            content = compat.fitins_to_recorddict(orders[node], True) if orders else RecordDict()
            content.config_records[RECORD] = ConfigRecord(fields | {"step": step})
            messages.append(Message(content, node, MessageType.TRAIN, group_id=str(self.number)))
        replies: Iterable[Message] = self.grid.send_and_receive(
            messages, timeout=self.settings.timeout
        )

        accepted = []
        for reply in replies:
            node = reply.metadata.src_node_id
            try:
                if reply.has_error():
                    raise ProtocolError(reply.error.reason)
                take(node, dict(reply.content.config_records[RECORD]), reply.content)
                accepted.append(node)
            # Flower's readers raise the other three for a record that is missing or malformed.
            except (Error, KeyError, TypeError, ValueError) as error:
                _log.warning("node %d is left out of the step %r: %s", node, step, error)
                if step in ("keys", "train"):
                    self.failures.append(error)
        return accepted
