"""The class life cycle and the interpreter, on the simulated heap.

A collection moves objects, so a reference takes one of two forms. Python code has a `Ref`, which is a root by itself.
Translated methods have raw integers in their variables, which `roots` looks after. `Runtime.invoke` and
`Runtime.bridge` are the only ways from one to the other.
"""
