"""NumPy's .npy and .npz, the latter also as scipy.sparse.save_npz writes it. Pickles are never loaded."""

import io
import math
import zipfile
from numbers import Real

import numpy as np
import scipy.sparse

from ...simulate.errors import InputError
from ...simulate.files import Given, read_archive, read_bytes
from ...simulate.kernels import Array
from .cells import NOT_INTEGER
from .common import damage_reported, require_shape


def read_array(path: str, format: str) -> Array:
    with damage_reported(path, f"a NumPy .{format} file"):
        if format == "npy":
            return _integers(path, _array(path, read_bytes(path)))
        archive = zipfile.ZipFile(file := read_archive(path))
        arrays = {name.removesuffix(".npy"): _array(path, archive.read(name)) for name in archive.namelist()}
        if {"format", "shape", "data"} <= arrays.keys():
            require_shape(path, *map(int, arrays["shape"]))
            return _integers(path, _sparse(file))
        matrices = [name for name, array in arrays.items() if array.ndim == 2]
        if len(matrices) != 1:
            raise InputError(f"{path} must hold one matrix, but has {len(matrices)} among {list(arrays)[:10]}")
        return _integers(path, arrays[matrices[0]])


def given_array(given: Given) -> Array:
    """Take a dense or sparse array, or a list of rows, whose integers NumPy must not round to floats."""
    A = given.content
    if scipy.sparse.issparse(A):
        require_shape(given, *A.shape)
        return _integers(given, A.toarray())
    A = (
        np.asarray(A)
        if isinstance(A, np.ndarray)
        else np.array(A.astype(object) if hasattr(A, "astype") else A, object)
    )
    if A.dtype.hasobject and A.ndim == 2 and all(isinstance(x, Real) and x % 1 == 0 for x in A.flat):
        require_shape(given, *A.shape)
        return np.asarray(np.frompyfunc(int, 1, 1)(A))
    return _integers(given, A)


def _array(path: str, content: bytes) -> Array:
    """View the bytes as an array. numpy.load would first allocate whatever the header claims."""
    file = io.BytesIO(content)
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, by_columns, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(f"{path} holds pickled objects, which could run code: save integers, or write them as text")
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise InputError(f"{path} does not have the {math.prod(shape):,} entries that its header says")
    return np.frombuffer(content, dtype, offset=file.tell()).reshape(shape, order="F" if by_columns else "C")


def _sparse(file: io.BytesIO) -> Array:
    """Load a sparse matrix as a dense one. load_npz trusts the indices, and bad ones would corrupt memory."""
    file.seek(0)
    matrix = scipy.sparse.load_npz(file)
    if matrix.format == "dia" and np.abs(matrix.offsets.astype(float)).max(initial=0) > sum(matrix.shape):
        raise ValueError("a diagonal lies outside the matrix")
    if hasattr(matrix, "indptr"):
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():
            raise ValueError("its index pointers decrease")
        matrix.check_format(full_check=True)
    return np.asarray(matrix.toarray())


def _integers(path: str, A: Array) -> Array:
    if A.ndim != 2 or A.dtype.kind not in "biuf":
        raise InputError(f"{path} must hold a matrix of integers, not an array of {A.dtype} with the shape {A.shape}")
    require_shape(path, *A.shape)
    if A.dtype.kind != "f":
        return (A != 0).view(np.uint8) if A.dtype.kind == "b" else A.astype(A.dtype.newbyteorder("="))
    whole = np.isfinite(A) & (np.rint(A) == A)
    if not whole.all():
        row, column = np.unravel_index(whole.argmin(), A.shape)
        raise InputError(f"{path}, row {row + 1}, column {column + 1}: {A[row, column]} {NOT_INTEGER}")
    return A.astype(np.int64) if float(np.abs(A).max()) < 2**63 else np.vectorize(int, [object])(A)
