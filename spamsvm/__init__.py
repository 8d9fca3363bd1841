"""A spam filter built on support vector machines.

The names in `__all__` are the public interface; every submodule is private. They are imported on
first use, because scoring a message must not wait for numpy or scikit-learn.
"""

import importlib

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spamsvm.api import SpamFilter
    from spamsvm.errors import SpamSVMError
    from spamsvm.features.vectorizer import MailVectorizer
    from spamsvm.svm.bayesian import BayesianSVM
    from spamsvm.svm.clustering import SupportVectorClustering
    from spamsvm.svm.kernel import KernelSVM
    from spamsvm.svm.linear import LinearSVM
    from spamsvm.svm.one_class import OneClassSVM
    from spamsvm.svm.regression import KernelSVR
    from spamsvm.svm.structure import Structure
    from spamsvm.svm.structured import StructuredSVM
    from spamsvm.svm.taxonomy import Taxonomy
    from spamsvm.svm.transductive import TransductiveSVM

__version__ = "0.4.0"
__all__ = [
    "BayesianSVM",
    "KernelSVM",
    "KernelSVR",
    "LinearSVM",
    "MailVectorizer",
    "OneClassSVM",
    "SpamFilter",
    "SpamSVMError",
    "Structure",
    "StructuredSVM",
    "SupportVectorClustering",
    "Taxonomy",
    "TransductiveSVM",
]

_HOMES = {
    "BayesianSVM": "svm.bayesian",
    "KernelSVM": "svm.kernel",
    "KernelSVR": "svm.regression",
    "LinearSVM": "svm.linear",
    "MailVectorizer": "features.vectorizer",
    "OneClassSVM": "svm.one_class",
    "SpamFilter": "api",
    "SpamSVMError": "errors",
    "Structure": "svm.structure",
    "StructuredSVM": "svm.structured",
    "SupportVectorClustering": "svm.clustering",
    "Taxonomy": "svm.taxonomy",
    "TransductiveSVM": "svm.transductive",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'spamsvm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"spamsvm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
