cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled
from bcpy.ir.scanner cimport Scanner

@cython.final
cdef class Unused:
    cdef readonly Scanner scanner
    cdef readonly Vector rows
    cdef readonly Vector bundle_rows
    cdef readonly Vector constant_rows
    cdef readonly Vector indices
    cdef readonly Vector module_values
    cdef Vector call_numbers
    cdef list sites
    cdef object can_go
    cdef bint only_calls

    cpdef object site(self, Py_ssize_t row)
    cdef int _consider(self, Py_ssize_t row) except -1
    cdef bint _is_observable(self, Py_ssize_t row) except -1
    cdef int _release(self, Labelled block, Py_ssize_t row) except -1
