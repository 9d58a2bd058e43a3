"""NumPy's .npy and .npz, the latter also as scipy.sparse.save_npz writes it. Pickles are never loaded."""

import io
import math
from pathlib import Path

import numpy as np
import scipy.sparse

from ...simulate import limits
from ...simulate.errors import InputError
from ...simulate.files import read_bytes
from ...simulate.kernels import Array
from .archives import damage_reported, read_members
from .numerals import not_integer
from .text import require_shape


def read_npy(path: str | Path) -> Array:
    with damage_reported(path, "a NumPy .npy file"):
        return _integers(path, _array(path, read_bytes(path)))


def read_npz(path: str | Path) -> Array:
    with damage_reported(path, "a NumPy .npz file"):
        members = read_members(path, limits.FILE_BYTES)
        arrays = {name.removesuffix(".npy"): _array(path, content) for name, content in members.items()}
        if {"format", "shape", "data"} <= arrays.keys():
            return _integers(path, _sparse(path, arrays))
        matrices = [name for name, array in arrays.items() if array.ndim == 2]
        if len(matrices) != 1:
            raise InputError(f"{path} must hold one matrix, but has {len(matrices)} among {list(arrays)[:10]}")
        return _integers(path, arrays[matrices[0]])


def _array(path: str | Path, content: bytes) -> Array:
    """A view of the bytes. numpy.load would first allocate whatever the header claims."""
    file = io.BytesIO(content)
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, by_columns, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(f"{path} holds pickled objects, which could run code: save integers, or write them as text")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise InputError(f"{path} does not have the {math.prod(shape):,} entries that its header says")
    return np.frombuffer(content, dtype, offset=file.tell()).reshape(shape, order="F" if by_columns else "C")


def _sparse(path: str | Path, arrays: dict[str, Array]) -> Array:
    """The dense form. scipy.sparse.load_npz trusts the indices, and bad ones would corrupt memory."""
    N, n = map(int, arrays["shape"])
    require_shape(path, N, n)
    layout, data = arrays["format"].astype(str).item(), arrays["data"]
    if layout == "coo":
        places = arrays["coords"] if "coords" in arrays else (arrays["row"], arrays["col"])
        matrix = scipy.sparse.coo_array((data, tuple(places)), (N, n))
    elif layout == "dia":
        if np.abs(arrays["offsets"].astype(float)).max(initial=0) > N + n:
            raise ValueError("a diagonal lies outside the matrix")
        matrix = scipy.sparse.dia_array((data, arrays["offsets"]), (N, n))
    else:
        compressed = {"csr": scipy.sparse.csr_array, "csc": scipy.sparse.csc_array, "bsr": scipy.sparse.bsr_array}
        if (arrays["indptr"][1:] < arrays["indptr"][:-1]).any():
            raise ValueError("its index pointers decrease")
        matrix = compressed[layout]((data, arrays["indices"], arrays["indptr"]), (N, n))
        matrix.check_format(full_check=True)
    dense: Array = matrix.toarray()
    return dense


def _integers(path: str | Path, A: Array) -> Array:
    if A.ndim != 2 or A.dtype.kind not in "biuf":
        raise InputError(
            f"{path} must hold a matrix of integers, but has an array of {A.dtype} with the shape {A.shape}"
        )
    require_shape(path, *A.shape)
    if A.dtype.kind != "f":
        return (A != 0).view(np.uint8) if A.dtype.kind == "b" else A.astype(A.dtype.newbyteorder("="))
    whole = np.isfinite(A) & (np.rint(A) == A)
    if not whole.all():
        row, column = np.unravel_index(whole.argmin(), A.shape)
        raise InputError(f"{path}, row {row + 1}, column {column + 1}: {not_integer(str(A[row, column]))}")
    return A.astype(np.int64) if float(np.abs(A).max()) < 2**63 else np.vectorize(int, [object])(A)
