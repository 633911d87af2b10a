"""The released home of `RunFolder`."""

from vandtia_env.learning.runtime.run_folder import RunFolder

__all__ = ["RunFolder"]
