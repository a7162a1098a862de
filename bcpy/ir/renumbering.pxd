cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.bitstream.writer cimport BitWriter
from bcpy.ir.labeller cimport Labelled, stored_reference
from bcpy.ir.scanner cimport Scanner

@cython.final
cdef class Renumbering:
    cdef readonly Scanner scanner
    cdef public unsigned long long first
    cdef readonly Vector new_ids

    cpdef unsigned long long moved(self, unsigned long long value) except? 0x7BADBAD
    cdef int _move(self, Entries entries, Py_ssize_t row, Py_ssize_t position) except -1
    cdef int move_operands(self, Entries entries, Labelled labelled,
                           unsigned long long next_id) except -1
