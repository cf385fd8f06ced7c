"""Plain values that mostly fit a msgspec type, so that a decoder is tried at every depth."""

from functools import cache

from hypothesis import strategies as st
from msgspec import inspect

# Some of these look like parts of msgspec's error messages, which the API reads in order to explain them.
_names = st.text(max_size=8) | st.sampled_from(["kind", "x` - at `$.y", "length <= 1", "", " "])
_scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**64 - 1) | st.floats() | st.binary() | _names
anything = _scalars | st.lists(_scalars, max_size=3) | st.dictionaries(_names, _scalars, max_size=3)


@cache
def shaped_like(shape):
    return _fitting(inspect.type_info(shape))


def _mostly_fitting(info):
    fitting = _fitting(info)
    return st.integers(0, 9).flatmap(lambda roll: anything if roll == 9 else fitting)


def _fitting(info):
    match info:
        case inspect.Metadata():
            return _fitting(info.type)
        case inspect.StructType(array_like=True):
            return st.tuples(*(_mostly_fitting(field.type) for field in info.fields))
        case inspect.StructType():
            return _struct(info)
        case inspect.UnionType():
            return st.one_of(*map(_fitting, info.types))
        case inspect.ListType() | inspect.VarTupleType():
            return st.lists(_mostly_fitting(info.item_type), max_size=2)
        case inspect.TupleType():
            return st.tuples(*map(_mostly_fitting, info.item_types))
        case inspect.DictType():
            return st.dictionaries(_fitting(info.key_type), _mostly_fitting(info.value_type), max_size=2)
        case inspect.LiteralType():
            return st.sampled_from(info.values)
        case inspect.BytesType():
            return st.binary(min_size=info.min_length or 0, max_size=info.max_length)
        case inspect.StrType():
            return _names | st.sampled_from([0, 1]).map(
                lambda excess: "x" * ((info.max_length or 1) + excess)
            )
        case inspect.IntType():
            return st.integers(-1, 2_000)
        case inspect.BoolType():
            return st.booleans()
    return _scalars


def _struct(info):
    required = {field.encode_name: _mostly_fitting(field.type) for field in info.fields if field.required}
    optional = {field.encode_name: _mostly_fitting(field.type) for field in info.fields if not field.required}
    tag = {info.tag_field: st.just(info.tag)} if info.tag_field else {}
    return st.fixed_dictionaries(tag | required, optional=optional)
