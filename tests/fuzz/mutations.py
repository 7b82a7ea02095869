"""Changes to bytes, to text and to JSON."""

import re

EDGES = [0, 1, 2, 3, 7, 8, 255, 256, 1000, 65535, 1 << 20, 2**31 - 1, 2**31, 2**32 - 1, 2**32, 2**63 - 1, 2**64, -1]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 3)):
        at, other = chance.randrange(len(data) + 1), chance.randrange(len(data) + 1)
        replacement = chance.choice([b"", b"\0", b"\xff", b"9", chance.randbytes(1), data[other : other + 4]])
        data[at : at + chance.choice([len(replacement), len(replacement), 1])] = replacement
    return bytes(data)


def shuffled(items, chance):
    """One is dropped, repeated or moved."""
    items = list(items)
    if items:
        item = items.pop(chance.randrange(len(items)))
        for _ in range(chance.choice([0, 1, 2])):
            items.insert(chance.randint(0, len(items)), item)
    return items


def reworded(data, chance, words):
    """A number becomes another, or a word one of `words`."""
    found = chance.choice(list(re.finditer(rb"\b[0-9]+\b|[^\s0-9]\S*|$", data)))
    if found[0].isdigit():
        new = b"%d" % chance.choice([*EDGES, *(int(found[0]) * times for times in (2, 3, 8, 1 << 20, 1 << 40))])
    else:
        new = chance.choice(words).encode()
    return data[: found.start()] + new + data[found.end() :]


def mutated_json(value, chance, words):
    """One part changes, and mostly keeps its type."""
    if chance.random() < 0.02:
        return chance.choice([None, [], {}, "", 0, True])
    if isinstance(value, dict) and value:
        [key] = chance.choices(list(value), [len(repr(each)) ** 0.5 for each in value.values()])
        return value | {key: mutated_json(value[key], chance, words)}
    if isinstance(value, list) and value:
        if chance.random() < 0.15:
            return shuffled(value, chance)
        [at] = chance.choices(range(len(value)), [len(repr(each)) ** 0.5 for each in value])
        return [*value[:at], mutated_json(value[at], chance, words), *value[at + 1 :]]
    if isinstance(value, bool):
        return not value
    return chance.choice([*EDGES, value + 1, value ^ 8]) if isinstance(value, int) else chance.choice(words)
