"""JVMS 4.7: the `info` of each attribute that we read, under the specification's names."""

import struct
from functools import cache
from io import BytesIO
from typing import Any

from construct import (
    Array,
    Computed,
    ConstructError,
    Container,
    Error,
    FocusedSeq,
    GreedyBytes,
    If,
    IfThenElse,
    LazyBound,
    Prefixed,
    Struct,
    Switch,
    Terminated,
    this,
)

from layoutinspect.classfile.constructs import Record
from layoutinspect.classfile.grammar import attributes, table, u1, u2, u4
from layoutinspect.errors import ClassFormatError

_VALUE_BY_TAG: dict[int, Any] = {
    **dict.fromkeys(b"BCDFIJSZsc", u2),
    ord("e"): Struct("type_name_index" / u2, "const_name_index" / u2),
    ord("@"): LazyBound(lambda: annotation),
    ord("["): table(LazyBound(lambda: element_value)),
}
element_value: Any = Struct("tag" / u1, "value" / Switch(this.tag, _VALUE_BY_TAG, default=Error))
annotation: Any = Struct(
    "type_index" / u2, "element_value_pairs" / table(Struct("element_name_index" / u2, "value" / element_value))
)

verification_type_info = Struct("tag" / u1, "operand" / If(this.tag >= 7, u2))
_frame_type = this.frame_type
stack_map_frame: Any = Struct(
    "frame_type" / u1,
    "offset_delta" / IfThenElse(_frame_type >= 247, u2, Computed(_frame_type % 64)),
    "number_of_locals"
    / IfThenElse(_frame_type == 255, u2, IfThenElse(_frame_type > 251, Computed(_frame_type - 251), Computed(0))),
    "locals" / Array(this.number_of_locals, verification_type_info),
    "number_of_stack_items"
    / IfThenElse(_frame_type == 255, u2, Computed((_frame_type // 64 == 1) | (_frame_type == 247))),
    "stack" / Array(this.number_of_stack_items, verification_type_info),
)

GRAMMARS: dict[str, Any] = {
    "ConstantValue": u2,
    "Code": Record(
        "max_stack" / u2,
        "max_locals" / u2,
        "code" / Prefixed(u4, GreedyBytes),  # if it is cut, the tables after it fail
        "exception_table" / table(Record("start_pc" / u2, "end_pc" / u2, "handler_pc" / u2, "catch_type" / u2)),
        "attributes" / attributes,
    ),
    "StackMapTable": FocusedSeq("entries", "entries" / table(stack_map_frame), Terminated),
    "Exceptions": table(u2),
    "InnerClasses": table(
        Record(
            "inner_class_info_index" / u2,
            "outer_class_info_index" / u2,
            "inner_name_index" / u2,
            "inner_class_access_flags" / u2,
        )
    ),
    "EnclosingMethod": Record("class_index" / u2, "method_index" / u2),
    "Signature": u2,
    "SourceFile": u2,
    "LineNumberTable": table(Record("start_pc" / u2, "line_number" / u2)),
    "LocalVariableTable": table(
        Record("start_pc" / u2, "length" / u2, "name_index" / u2, "descriptor_index" / u2, "index" / u2)
    ),
    "RuntimeVisibleAnnotations": table(LazyBound(lambda: annotation)),
    "BootstrapMethods": table(Record("bootstrap_method_ref" / u2, "bootstrap_arguments" / table(u2))),
    "MethodParameters": table(Record("name_index" / u2, "access_flags" / u2), count=u1),
    "Module": Record(
        "module_name_index" / u2,
        "module_flags" / u2,
        "module_version_index" / u2,
        "requires" / table(Record("requires_index" / u2, "requires_flags" / u2, "requires_version_index" / u2)),
        "exports" / table(Record("exports_index" / u2, "exports_flags" / u2, "exports_to_index" / table(u2))),
        "opens" / table(Record("opens_index" / u2, "opens_flags" / u2, "opens_to_index" / table(u2))),
        "uses_index" / table(u2),
        "provides" / table(Record("provides_index" / u2, "provides_with_index" / table(u2))),
    ),
    "NestHost": u2,
    "NestMembers": table(u2),
    "Record": table(Record("name_index" / u2, "descriptor_index" / u2, "attributes" / attributes)),
    "PermittedSubclasses": table(u2),
    "LoadableDescriptors": table(u2),
}

_CONTEXT = Container(_parsing=True, _building=False, _sizing=False, _params=Container())
"""`parse` would make one for each attribute, which takes longer than most of them do."""


def parse_attribute(name: str, info: bytes) -> Any:
    try:
        return _compiled(name).parsefunc(BytesIO(info), _CONTEXT)
    except (ConstructError, IndexError, struct.error, RecursionError):
        raise ClassFormatError(f"corrupt class file: a {name} attribute ends early or is malformed") from None


@cache
def _compiled(name: str) -> Any:
    return GRAMMARS[name].compile()
