"""A client's five steps. Flower may run each in a new process, so all is kept in the node's state."""

import logging

import flwr.compat.common.recorddict_compat as compat
import numpy as np
from flwr.app import ConfigRecord, Context, Message, MessageType, RecordDict
from flwr.clientapp.typing import ClientAppCallable
from flwr.common import Code, parameters_to_ndarrays

from .. import _native
from .._errors import InputError, ProtocolError
from .._stored import from_bytes
from ..aggregation import Client, Identity, Ledger, Member
from ._messages import RECORD, Fields, model_hash

# Flower shows what its own logger and that one's children say.
_log = logging.getLogger("flwr.keyhole")


def keyhole_mod(message: Message, context: Context, call_next: ClientAppCallable) -> Message:
    """A mod for a `ClientApp`, which masks its updates for `KeyholeWorkflow`.

    It refuses to train for any other workflow, since the update would then leave unmasked.
    """
    if message.metadata.message_type.split(".")[0] != MessageType.TRAIN:
        return call_next(message, context)
    if RECORD not in message.content.config_records:
        raise ProtocolError("this client masks its updates, so the server must use KeyholeWorkflow")
    request: Fields = dict(message.content.config_records[RECORD])
    state: Fields = dict(context.state.config_records.get(RECORD, {}))
    content = RecordDict()

    if request["step"] == "keys":
        # Keys serve for one round, so their ledger needn't outlive the state that holds them.
        identity = Identity()
        ledger = Ledger._of(_native.sum_new_ledger(identity.card._handle, None))
        state, reply = {"identity": identity.to_bytes()}, {"card": identity.card.to_bytes()}
    elif not state:
        raise ProtocolError(f"the step {request['step']!r} came before this round's keys")
    else:
        identity = from_bytes(state["identity"])
        ledger = Ledger._of(_native.sum_ledger_from_bytes(state["ledger"]))
        if request["step"] == "train":
            client = Client(from_bytes(request["group"]), identity, ledger)
            content, reply = _train(client, request, message, context, call_next)
        else:
            state = request | state
            reply = _serve_on_committee(identity, ledger, state, request)

    state["ledger"] = _native.sum_ledger_to_bytes(ledger._handle)
    context.state.config_records[RECORD] = ConfigRecord(
        {} if request["step"] == "answer" else state
    )
    content.config_records[RECORD] = ConfigRecord(dict(reply))
    return Message(content, reply_to=message)


def _train(
    client: Client,
    request: Fields,
    message: Message,
    context: Context,
    call_next: ClientAppCallable,
) -> tuple[RecordDict, Fields]:
    model = compat.recorddict_to_fitins(message.content, keep_input=True).parameters
    digest, shapes = model_hash(model), [array.shape for array in parameters_to_ndarrays(model)]
    trained = call_next(message, context)
    if trained.has_error():
        raise ProtocolError(f"training failed: {trained.error.reason}")
    result = compat.recorddict_to_fitres(trained.content, keep_input=False)
    if result.status.code != Code.OK:
        raise ProtocolError(f"training failed: {result.status.message}")
    update = parameters_to_ndarrays(result.parameters)
    if [array.shape for array in update] != shapes:
        raise InputError("fit must return arrays of the same shapes as the model that it was given")
    if result.num_examples > request["max_weight"]:
        cause = f"{result.num_examples} examples are more than max_weight, {request['max_weight']}"
        raise InputError(f"{cause}; raise it in KeyholeWorkflow")

    vector = np.concatenate([array.ravel() for array in update])
    try:
        sent = client._submit(request["announcement"], vector, result.num_examples, digest)
    except InputError as error:
        # Flower sends an exception's text to the server, and this one's is about the update.
        _log.error("the update can't be masked: %s", error)
        raise InputError("the update can't be masked; the client's own log says why") from None
    if sent.clipped:
        _log.warning(
            "%d of %d values were clipped; raise clipping_range", sent.clipped, len(vector)
        )
    # The reply is made anew, so that no array of the client's can be left in it.
    result.parameters.tensors = []
    content = compat.fitres_to_recorddict(result, keep_input=False)
    return content, {"submission": sent.message, "clipped": sent.clipped}


def _serve_on_committee(
    identity: Identity, ledger: Ledger, state: Fields, request: Fields
) -> Fields:
    """Joins again and repeats the earlier steps, which the ledger allows only with the same list."""
    member = Member(from_bytes(state["group"]), identity, ledger, state["announcement"])
    for share in state["shares"]:
        try:
            member.accept_share(share)
        except ProtocolError as error:
            # The receipt leaves that client out, and the round goes on without it.
            _log.warning("a share was refused: %s", error)
    if request["step"] == "receipt":
        return {"receipt": member.receipt()}
    vote = member.vote(state["proposal"])
    return (
        {"vote": vote}
        if request["step"] == "vote"
        else {"answer": member.answer(request["quorum"])}
    )
