"""What is believed of each role before any pair is seen."""

import numpy as np

from semhub.model.arrays import Scores
from semhub.model.learned import LEVELS, WORDY, Role

_WORDY_MATCHES = (0.3, 0.2, 0.13, 0.1, 0.08, 0.06, 0.04, 0.03, 0.02, 0.02, 0.02)


def match_shares(role: Role) -> Scores:
    """How the pairs of one entity spread over the role's levels."""
    if role in WORDY:
        return np.array(_WORDY_MATCHES)
    between = len(LEVELS[role]) - 2
    different = 0.03 if role in (Role.GIVEN_NAME, Role.BIRTH_DATE, Role.IDENTIFIER) else 0.1
    shares = np.array([0.8, *(0.15 * 0.5**n for n in range(1, between + 1)), different])
    return shares / shares.sum()  # type: ignore[no-any-return]
