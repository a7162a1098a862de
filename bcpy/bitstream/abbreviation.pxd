cimport cython
from bcpy.bitstream.vector cimport Vector

@cython.final
cdef class Abbreviation:
    cdef readonly tuple operands
    cdef readonly Vector steps
    cdef readonly Py_ssize_t scalars
    cdef readonly bint has_array
    cdef readonly bint has_blob
