"""The values of the `method` parameter. Each method drafts its inputs, runs its cases and estimates their memory."""

from wekabridge.experiment.methods.base import Draft, Method
from wekabridge.experiment.methods.corpora import MatrixMethod, SpectralMethod, VectorMethod
from wekabridge.experiment.methods.given import GivenMethod
from wekabridge.experiment.model import Case
from wekabridge.experiment.settings import Settings
from wekabridge.experiment.store import Store

METHODS: dict[str, Method] = {
    method.name: method for method in (MatrixMethod(), SpectralMethod(), VectorMethod(), GivenMethod())
}

__all__ = ["METHODS", "Draft", "Method", "estimate_memory", "get_method"]


def get_method(settings: Settings) -> Method:
    return METHODS[str(settings.method)]


def estimate_memory(store: Store, case: Case) -> int:
    return get_method(store.plan.settings).estimate_memory(store, case)
