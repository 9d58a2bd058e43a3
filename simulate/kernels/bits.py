"""Rows packed into 64-bit words: column j is bit j % 64 of word j // 64, and the spare bits are zero."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from . import Array
from .jit import Function, inlined

Word = Any  # a uint64 inside a kernel. numba turns uint64 mixed with int64 into float64, hence ZERO and ONE
ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL_ONES = ~ZERO


def no_refcount(compiled: Function) -> Function:
    """Stop counting references in a kernel that neither makes nor returns an array.

    numba leaves atomic counts in some inner loops, where they cost more than the work.
    """
    options = compiled.targetoptions  # type: ignore[attr-defined]
    options["_nrt"] = False
    options.setdefault("forceinline", False)  # or it would be inherited from whichever caller is compiled first
    return compiled


@intrinsic
def popcount(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@intrinsic
def trailing_zeros(typing: Any, word: Any) -> Any:
    zero_gives_64 = ir.Constant(ir.IntType(1), 0)
    return types.int64(types.uint64), lambda context, builder, signature, words: builder.cttz(words[0], zero_gives_64)


@intrinsic
def wide_product(typing: Any, left: Any, right: Any) -> Any:
    """Return the upper and the lower 64 bits of a 128-bit product, from one multiplication."""

    def generate(context: Any, builder: Any, signature: Any, words: Any) -> Any:
        wide = ir.IntType(128)
        product = builder.mul(builder.zext(words[0], wide), builder.zext(words[1], wide))
        halves = builder.lshr(product, ir.Constant(wide, 64)), product
        return context.make_tuple(builder, signature.return_type, [builder.trunc(h, ir.IntType(64)) for h in halves])

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@inlined
def high_product(left: Word, right: Word) -> Word:
    """Return the upper 64 bits of a 128-bit product."""
    return wide_product(left, right)[0]


@inlined
def words_for(n: int) -> int:
    return (n + 63) >> 6


@inlined
def bit(column: int) -> Word:
    return ONE << np.uint64(column & 63)


@no_refcount
@inlined
def entry(rows: Array, row: int, column: int) -> bool:
    return bool(rows[row, column >> 6] & bit(column))


@inlined
def columns_in_word(n: int, word: int) -> Word:
    """Return the mask of the bits of this word that are columns."""
    return ALL_ONES >> np.uint64(max(0, 64 * (word + 1) - n))


def pack(A: Array) -> Array:
    """Pack the non-zero entries of a matrix, or of a stack of matrices, into bits."""
    *leading, n = A.shape
    padded = np.zeros((*leading, -(-n // 64) * 64), bool)
    padded[..., :n] = A
    return np.packbits(padded, axis=-1, bitorder="little").view(np.uint64)


def unpack(rows: Array, n: int, dtype: type = np.float64) -> Array:
    return np.unpackbits(rows.view(np.uint8), axis=-1, count=n, bitorder="little").astype(dtype, copy=False)
