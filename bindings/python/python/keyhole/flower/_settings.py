"""What SecAgg+'s settings mean for a committee."""

import math

from .. import _checks as check
from .._errors import InputError


def share_or_count(name: str, value: float) -> float:
    """A float is a share of the whole, and an integer a count. As in Flower, 1 means all."""
    if not 0 < check.real(name, value) < math.inf:
        raise check.refusal(name, "positive and finite", value)
    return 1.0 if value == 1 else value


def _count_of_shares(share: float, sampled: int) -> int:
    """As SecAgg+ counts them, so that a threshold is never lower than it would be there."""
    count = round(share * sampled)
    odd = count | 1 if count < sampled else count
    return odd if odd > 2 else sampled


def committee(num_shares: float, threshold: float, sampled: int, clients: int) -> tuple[int, int]:
    """The number of members, and the fewest clients in a sum, if `clients` of `sampled` answer.

    SecAgg+ keeps an update secret from the server with `threshold` - 1 clients. A committee needs
    three times as many members, and one more. If there are clients enough, it also survives as many
    absent members as SecAgg+ survives lost shares.
    """
    shares = _count_of_shares(num_shares, sampled) if isinstance(num_shares, float) else num_shares
    needed = max(2, round(threshold * shares) if isinstance(threshold, float) else threshold)
    most = (min(clients, 256) - 1) // 3
    if needed - 1 > most:
        remedy = f"lower it to {most + 1}" if most else "sample at least 4 clients"
        raise InputError(
            f"a reconstruction_threshold of {needed} takes a committee of {3 * needed - 2}, "
            f"but the round has {clients} clients and a committee at most 256; {remedy}"
        )
    return 3 * min(most, max(needed - 1, shares - needed)) + 1, needed
