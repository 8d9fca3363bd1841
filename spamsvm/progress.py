"""How long work reports to whoever started it."""

import warnings


class Progress:
    """Hears how long work is going. This one stays silent, but for warnings."""

    def start(self, stage: str, total: int | None = None) -> None:
        """A stage begins, and the one before it is over."""

    def advance(self, steps: int = 1) -> None:
        pass

    def wait(self, cause: str) -> None:
        """The work cannot go on until `cause` has finished."""

    def allows(self, question: str) -> bool:
        """Whether to go ahead with a sweeping change. With nobody to ask, the answer is no."""
        return False

    def warn(self, text: str) -> None:
        warnings.warn(text, RuntimeWarning, stacklevel=2)


SILENT = Progress()
