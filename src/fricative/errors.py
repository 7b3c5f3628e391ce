"""Exception and warning types.

A message is one line that gives the value, the rule and the remedy. It names a parameter in
backticks, as in "`jobs` is 0", and the command line prints the matching option instead.
"""

import os
import sys
from importlib.util import find_spec


class FricativeError(Exception):
    """Base class of every error that a user can correct.

    Examples
    --------
    >>> try:
    ...     fricative.read_audio("missing.wav")
    ... except fricative.FricativeError as error:
    ...     print(type(error).__name__)
    InputError
    """


class InputError(FricativeError, ValueError):
    """A file or an array cannot be used.

    Parameters
    ----------
    cause : str
        What is wrong with the input, and the remedy.
    path : str or path-like, optional
        The file, spelled as the user gave it. The message starts with it.

    Examples
    --------
    >>> error = fricative.InputError("has no samples.", path="a.wav")
    >>> error.path, str(error)
    ('a.wav', 'a.wav: has no samples.')
    """

    def __init__(self, cause: str, path: str | os.PathLike[str] | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.path = None if path is None else os.fspath(path)

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}" if self.path else self.cause


class UsageError(FricativeError, ValueError):
    """A parameter is out of range or contradicts another.

    Examples
    --------
    >>> try:
    ...     fricative.spot("examples/soup.wav", jobs=0)
    ... except fricative.UsageError as error:
    ...     print("jobs" in str(error))
    True
    """


class MissingExtraError(FricativeError, ImportError):
    """An optional dependency is not installed."""


class FricativeWarning(UserWarning):
    """The result is valid, but the input has a defect that the user should know about.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=fricative.FricativeWarning):
    ...     table = fricative.spot("examples/soup.wav")
    """


def require_extra(extra: str, *modules: str) -> None:
    """Raise `MissingExtraError` with the install command unless all `modules` are importable."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise MissingExtraError(
            f"This requires {' and '.join(missing)}. "
            f"In the fricative source directory, run: {_format_install_command(extra)}"
        )


def _format_install_command(extra: str) -> str:
    """Return the command that adds `extra` to the running environment."""
    import tomllib
    from pathlib import Path

    # pip does not install into a uv tool's environment, and uv removes any extra that is not named.
    try:
        receipt = tomllib.loads(Path(sys.prefix, "uv-receipt.toml").read_text("utf-8"))
        requirement = receipt["tool"]["requirements"][0]
        if requirement["name"] == "fricative":
            extras = ",".join(dict.fromkeys([*requirement.get("extras", ()), extra]))
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            return f'uv tool install --python {version} ".[{extras}]"'
    except OSError, ValueError, LookupError, TypeError:
        pass
    return f'pip install ".[{extra}]"'
