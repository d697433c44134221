"""The parameters that say where and how a fit runs, and do not change its result."""

from typing import Any

from nodefold.fitting.estimator import Estimator


def resources_of(estimator: Estimator) -> dict[str, Any]:
    resolved = estimator.resolved_params()
    return {name: value for name, value in estimator.get_params().items() if name not in resolved}
