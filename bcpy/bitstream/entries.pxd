cimport cython
from bcpy.bitstream.vector cimport Vector

@cython.final
cdef class Entries:
    cdef public Py_ssize_t size
    cdef public unsigned long long block_id
    cdef public int width
    cdef public object source
    cdef public list inherited
    cdef readonly list defined
    cdef readonly dict blobs
    cdef readonly Vector kinds
    cdef readonly Vector codes
    cdef readonly Vector starts
    cdef readonly Vector offsets
    cdef readonly Vector edited
    cdef readonly Vector operands

    cpdef int clear(self) except -1
    cpdef int close(self, unsigned long long kind, unsigned long long code,
                    unsigned long long end, bint edited) except -1
    cpdef int reserve(self, Py_ssize_t extra) except -1
    cpdef int drop(self, Py_ssize_t index) except -1
    cpdef bint is_record(self, Py_ssize_t index) except -1
    cpdef bint is_block(self, Py_ssize_t index, unsigned long long block_id) except -1
    cpdef Py_ssize_t count(self, Py_ssize_t index) except -1
    cpdef list operands_of(self, Py_ssize_t index)
    cpdef unsigned long long operand(self, Py_ssize_t index, Py_ssize_t position) except? 1
    cpdef int set_operand(self, Py_ssize_t index, Py_ssize_t position,
                          unsigned long long value) except -1
