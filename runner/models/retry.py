"""When to try a request again, for every provider alike."""

import random

from runner.models.base import ModelError, TransientError

RETRIES = 3
MOST_RETRIES, PATIENCE = 10, 300.0
"""For an endpoint that has answered before. The waits before ten retries add up to about these seconds."""
FIRST_WAIT = 1.0
MOST_GROWTH = 60
LONGEST_WAIT = 300.0
"""A provider that asks for longer has run out of quota; `resume` is better than a silent wait."""


def wait_before_retry(error: ModelError, retries_so_far: int, tried_for: float | None = None) -> float | None:
    """The seconds to wait, or None where the failure is final.

    `tried_for` is the seconds since the first try; None for an endpoint that has never answered, and may be wrong.
    """
    patient = tried_for is not None and tried_for < PATIENCE
    if not isinstance(error, TransientError) or retries_so_far >= (MOST_RETRIES if patient else RETRIES):
        return None
    back_off = float(FIRST_WAIT * min(2**retries_so_far, MOST_GROWTH) * random.uniform(1, 1.25))
    if error.retry_after is None:
        return back_off
    if error.retry_after > LONGEST_WAIT:
        return None
    # A provider that has been wrong three times about how soon it will be back is given longer.
    return error.retry_after if retries_so_far < RETRIES else max(error.retry_after, back_off)
