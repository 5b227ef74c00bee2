"""The one error that users are meant to see."""


class InputError(ValueError):
    """A mistake in a file, a message or a setting. Its text is one line that names the cause."""


def check_type(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {kind.__name__}, not {type(value).__name__}")
