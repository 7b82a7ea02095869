"""How a JVM lays objects out, byte for byte, with no JVM installed. `__init__.pyi` lists the public API."""

_NEED_THE_EXTRA = ("Adviser", "CollectionModel", "Proposal", "Redirect", "Resize", "Survey")
"""`import *` leaves them out, so that it works without numpy."""


def __getattr__(name: str) -> object:
    """The API is attached on first use, since the command needs none of it and must start at once."""
    import lazy_loader

    lookup, listing, names = lazy_loader.attach_stub(__name__, __file__)
    names = [each for each in names if each not in _NEED_THE_EXTRA]
    globals().update(__getattr__=lookup, __dir__=listing, __all__=names)
    return names if name == "__all__" else lookup(name)


def __dir__() -> object:
    return __getattr__("__all__")
