"""Measures of predictions, rankings and networks."""

from importlib import import_module

import lazy_loader

_getattr, _, __all__ = lazy_loader.attach_stub(__name__, __file__)
__all__.append("mixing_summary")


def __getattr__(name: str) -> object:
    if name == "mixing_summary":  # it takes graphs and labels, so it is defined above their layers
        return import_module("rgml.propagation.mixing").mixing_summary
    return _getattr(name)


def __dir__() -> list[str]:
    return __all__
