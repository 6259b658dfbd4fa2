"""The errors that users are meant to read."""


class InputError(ValueError):
    """A mistake in a file, a setting or an argument. The command line shows only its message."""


class NotInstalledError(InputError):
    """An optional package is missing. The message says how to install it."""
