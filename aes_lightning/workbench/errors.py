"""What the workbench refuses, apart from faulty input."""

from aes_lightning.errors import InputError


class GoneError(InputError):
    """It never was here, or has been deleted."""


class ConflictError(InputError):
    """It has changed since the page was shown, as it may in another tab."""

    def __init__(self, text: str, version: int | None = None) -> None:
        super().__init__(text)
        self.version = version
        """What the request can be sent with again, once the user has seen the change."""
