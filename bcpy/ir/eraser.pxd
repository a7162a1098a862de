cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.reader cimport BitReader
from bcpy.bitstream.vector cimport Vector
from bcpy.bitstream.writer cimport BitWriter
from bcpy.ir.labeller cimport Labelled
from bcpy.ir.renumbering cimport Renumbering
from bcpy.ir.scanner cimport Scanner
from bcpy.ir.symbols cimport CallSite
from bcpy.ir.unused cimport Unused

@cython.final
cdef class Eraser:
    cdef Unused unused
    cdef Scanner scanner
    cdef Renumbering renumbering
    cdef Vector new_indices
    cdef Vector is_erased
    cdef dict blocks
    cdef list spares

    cdef bint _plan_block(self, Py_ssize_t row) except -1
    cdef bint _knows(self, Entries block, Py_ssize_t row) except -1
    cdef bint _keep_described(self, Py_ssize_t row) except -1
    cdef bint _keep(self, unsigned long long value) except -1
    cdef int _drop_records(self) except -1
    cdef int _renumber(self) except -1
    cdef int _write_block(self, BitWriter writer, Entries block) except -1
