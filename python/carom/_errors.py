"""What Carom raises, and warns of."""


class SceneError(ValueError):
    """A scene, a change to one or a file that it names cannot be run. Nothing has changed."""

    __module__ = "carom"


class RunError(RuntimeError):
    """A run has failed, or cannot go on."""

    __module__ = "carom"


class SceneWarning(UserWarning):
    """A scene runs, but perhaps not as it is meant to."""

    __module__ = "carom"
