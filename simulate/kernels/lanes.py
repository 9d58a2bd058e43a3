"""Eight words as one value inside a kernel.

LLVM turns the operations into whatever vector instructions the processor has, or into scalar ones. Unlike loops left
to its vectoriser, they need no run-time checks or remainders, which would dominate on rows of a few words.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from . import Array
from .jit import kernel

Lanes = Any
LANES = 8
_VECTOR = ir.VectorType(ir.IntType(64), LANES)
_ZEROS = ir.Constant(_VECTOR, None)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    address = cgutils.get_item_pointer(context, builder, signature.args[0], array, arguments[1:3])
    return builder.bitcast(address, _VECTOR.as_pointer())


def _repeated(builder: Any, word: Any) -> Any:
    first = builder.insert_element(_ZEROS, word, ir.Constant(ir.IntType(32), 0))
    return builder.shuffle_vector(first, _ZEROS, ir.Constant(ir.VectorType(ir.IntType(32), LANES), None))


@intrinsic
def load(typing: Any, array: Any, row: Any, start: Any) -> Any:
    """Return array[row, start : start + LANES]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _LANES(array, types.intp, types.intp), generate


@intrinsic
def store(typing: Any, array: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Set array[row, start : start + LANES] to `lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.void(array, types.intp, types.intp, _LANES), generate


@intrinsic
def zeros(typing: Any) -> Any:
    return _LANES(), lambda context, builder, signature, arguments: _ZEROS


@intrinsic
def xor(typing: Any, left: Any, right: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda context, builder, signature, arguments: builder.xor(*arguments)


@intrinsic
def is_zero(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.bitcast(builder.icmp_unsigned("!=", arguments[0], _ZEROS), ir.IntType(LANES))
        return builder.icmp_unsigned("==", flags, flags.type(0))

    return types.boolean(_LANES), generate


@intrinsic
def lowest_bits(typing: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(_ZEROS, arguments[0]))

    return _LANES(_LANES), generate


@intrinsic
def spread(typing: Any, lanes: Any, lane: Any) -> Any:
    """Return the word of one lane, in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeated(builder, builder.extract_element(*arguments))

    return _LANES(_LANES, types.intp), generate


@intrinsic
def after(typing: Any, lanes: Any, lane: Any) -> Any:
    """Return the words past this lane, and zero in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        later = builder.icmp_signed(">", ir.Constant(_VECTOR, list(range(LANES))), _repeated(builder, arguments[1]))
        return builder.select(later, arguments[0], _ZEROS)

    return _LANES(_LANES, types.intp), generate


@intrinsic
def where(typing: Any, left: Any, right: Any, words: Any) -> Any:
    """Return `words` in the lanes where `left` and `right` share a bit, and zero in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.icmp_unsigned("!=", builder.and_(*arguments[:2]), _ZEROS), arguments[2], _ZEROS)

    return _LANES(_LANES, _LANES, _LANES), generate


@intrinsic
def less_multiple(typing: Any, lanes: Any, factor: Any, other: Any, modulus: Any) -> Any:
    """Return lanes − factor·other, plus the modulus where that is negative. Both factors are below 2³²."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, factor, other, modulus = arguments
        half = ir.Constant(_VECTOR, [2**32 - 1] * LANES)  # so that LLVM takes the processor's 32-bit multiplication
        product = builder.mul(builder.and_(_repeated(builder, factor), half), builder.and_(other, half))
        difference = builder.sub(lanes, product)
        is_negative = builder.icmp_signed("<", difference, _ZEROS)
        return builder.add(difference, builder.select(is_negative, _repeated(builder, modulus), _ZEROS))

    return _LANES(_LANES, types.uint64, _LANES, types.uint64), generate


@kernel
def padded(count: int, words: int) -> Array:
    """Return an empty array whose rows hold `words` words, rounded up to whole lanes. Each starts a cache line."""
    words += -words % LANES
    memory = np.empty(count * words + LANES, np.uint64)
    start = -np.int64(memory.ctypes.data >> 3) % LANES
    return memory[start : start + count * words].reshape((count, words))
