"""Optional dependencies: say how to install one that is missing."""

from importlib.util import find_spec

from vandtia_env.errors import MissingExtraError


def require(extra: str, *modules: str) -> None:
    """Raise, with the command that installs `extra`, unless all of `modules` can be imported."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs {module}, which is not installed. Install the '{extra}' extra: "
                f'pip install "vandtia_env[{extra}]"'
            )
