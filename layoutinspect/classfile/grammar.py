"""JVMS 4.1 to 4.6, under the specification's names. `attributes` goes on with 4.7."""

from typing import Any

from construct import Bytes, Float32b, Float64b, Int8ub, Int16ub, Int32sb, Int32ub, Int64sb, PrefixedArray, this

from layoutinspect.classfile.constructs import AttributeIndex, ConstantIndex, MemberIndex, Record

u1, u2, u4 = Int8ub, Int16ub, Int32ub


def table(entry: Any, count: Any = u2) -> Any:
    return PrefixedArray(count, entry)


MAGIC = b"\xca\xfe\xba\xbe"

# 4.4
UTF8, INTEGER, FLOAT, LONG, DOUBLE, CLASS, STRING = 1, 3, 4, 5, 6, 7, 8
FIELDREF, METHODREF, INTERFACE_METHODREF, NAME_AND_TYPE = 9, 10, 11, 12
METHOD_HANDLE, METHOD_TYPE, DYNAMIC, INVOKE_DYNAMIC, MODULE, PACKAGE = 15, 16, 17, 18, 19, 20

_member_ref = Record("class_index" / u2, "name_and_type_index" / u2)
_dynamic = Record("bootstrap_method_attr_index" / u2, "name_and_type_index" / u2)
cp_info = {
    UTF8: Record("length" / u2, "bytes" / Bytes(this.length)),
    INTEGER: Record("bytes" / Int32sb),
    FLOAT: Record("bytes" / Float32b),
    LONG: Record("bytes" / Int64sb),
    DOUBLE: Record("bytes" / Float64b),
    CLASS: Record("name_index" / u2),
    STRING: Record("string_index" / u2),
    FIELDREF: _member_ref,
    METHODREF: _member_ref,
    INTERFACE_METHODREF: _member_ref,
    NAME_AND_TYPE: Record("name_index" / u2, "descriptor_index" / u2),
    METHOD_HANDLE: Record("reference_kind" / u1, "reference_index" / u2),
    METHOD_TYPE: Record("descriptor_index" / u2),
    DYNAMIC: _dynamic,
    INVOKE_DYNAMIC: _dynamic,
    MODULE: Record("name_index" / u2),
    PACKAGE: Record("name_index" / u2),
}
"""What follows each tag."""
constant_pool = ConstantIndex(cp_info, take_two_slots=(LONG, DOUBLE))

# 4.5 to 4.7
attribute_info = Record("attribute_name_index" / u2, "attribute_length" / u4, "info" / Bytes(this.attribute_length))
attributes = AttributeIndex(attribute_info)
field_info = Record("access_flags" / u2, "name_index" / u2, "descriptor_index" / u2, "attributes" / attributes)
method_info = field_info

# 4.1
class_file: Any = Record(
    "magic" / u4,
    "minor_version" / u2,
    "major_version" / u2,
    "constant_pool" / constant_pool,
    "access_flags" / u2,
    "this_class" / u2,
    "super_class" / u2,
    "interfaces" / table(u2),
    "fields" / MemberIndex(field_info),
    "methods" / MemberIndex(method_info),
    "attributes" / attributes,
).compile()
