"""How a JVM lays objects out, byte for byte, with no JVM installed. `__init__.pyi` lists the public API."""


def __getattr__(name: str) -> object:
    """The API is attached on first use, since the command needs none of it and must start at once."""
    import lazy_loader

    lookup, listing, names = lazy_loader.attach_stub(__name__, __file__)
    globals().update(__getattr__=lookup, __dir__=listing, __all__=names)
    return names if name == "__all__" else lookup(name)


def __dir__() -> object:
    return __getattr__("__all__")
