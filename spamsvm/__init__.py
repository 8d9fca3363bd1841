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
    from spamsvm.svm.kernel import KernelSVM
    from spamsvm.svm.linear import LinearSVM
    from spamsvm.svm.one_class import OneClassSVM
    from spamsvm.svm.regression import KernelSVR

__version__ = "0.1.0"
__all__ = [
    "KernelSVM",
    "KernelSVR",
    "LinearSVM",
    "MailVectorizer",
    "OneClassSVM",
    "SpamFilter",
    "SpamSVMError",
]

_HOMES = {
    "KernelSVM": "svm.kernel",
    "KernelSVR": "svm.regression",
    "LinearSVM": "svm.linear",
    "MailVectorizer": "features.vectorizer",
    "OneClassSVM": "svm.one_class",
    "SpamFilter": "api",
    "SpamSVMError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'spamsvm' has no attribute {name!r}")
    return getattr(importlib.import_module(f"spamsvm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
