"""The least of a smooth convex loss of a few parameters.

Training solves hundreds of these. SciPy's optimisers take longer to load, and to set each one up, than this to finish.
"""

from collections.abc import Callable

import numpy as np

Loss = Callable[[np.ndarray], tuple[float, np.ndarray, np.ndarray]]
"""From parameters to the value, its gradient and its curvature."""

_MOST_STEPS, _MOST_HALVINGS = 100, 40
_SETTLED = 1e-11  # the fall in the loss that a further step promises
_DAMPING = 1e-10  # for directions that change nothing, such as raising every class's score


def minimise(loss: Loss, start: np.ndarray, lowest: np.ndarray) -> np.ndarray:
    """Bertsekas's projected Newton method: a parameter that presses on its bound sits the step out."""
    parameters, (value, gradient, curvature) = start, loss(start)
    damping = _DAMPING * np.eye(len(start))
    for _ in range(_MOST_STEPS):
        free = (parameters > lowest) | (gradient < 0)
        step = np.linalg.solve(curvature * free * free[:, None] + damping, gradient * free)
        if step @ gradient < _SETTLED:
            break
        for _ in range(_MOST_HALVINGS):
            tried = np.maximum(parameters - step, lowest)
            if (found := loss(tried))[0] < value:
                break
            step /= 2
        else:
            break
        parameters, (value, gradient, curvature) = tried, found
    return parameters
