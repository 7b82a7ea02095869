"""Methods for `classwriter`, from raw bytecode."""

import struct

from tests.support.classwriter import attribute, table

PUBLIC_STATIC = 0x9


def method(pool, name, descriptor="()V", flags=PUBLIC_STATIC, code=None, *, max_locals=4, handlers=(), frames=()):
    """`handlers` are (start, end, target), and `frames` the entries of a StackMapTable.

    Without `code` it has no Code attribute.
    """
    attributes = []
    if code is not None:
        rows = table([struct.pack(">HHHH", *handler, 0) for handler in handlers])
        maps = [attribute(pool, "StackMapTable", table(frames))] if frames else []
        body = struct.pack(">HHI", 8, max_locals, len(code)) + code + rows + table(maps)
        attributes.append(attribute(pool, "Code", body))
    return struct.pack(">HHH", flags, pool.utf8(name), pool.utf8(descriptor)) + table(attributes)


def member(pool, tag, owner, name, descriptor):
    """The index of a Fieldref (9) or a Methodref (10), as an operand."""
    name_and_type = pool.add(struct.pack(">BHH", 12, pool.utf8(name), pool.utf8(descriptor)))
    return pool.add(struct.pack(">BHH", tag, pool.class_(owner), name_and_type)).to_bytes(2)
