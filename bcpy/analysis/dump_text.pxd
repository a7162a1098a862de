cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled, Labeller, Program

@cython.final
cdef class Printer:
    cdef bytearray buffer
    cdef readonly Py_ssize_t size
    cdef list prefixes
    cdef Vector roles
    cdef Vector names
    cdef dict record_names

    cdef int _operands(self, Labelled block, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int _character(self, int byte) except -1
    cdef int _number(self, unsigned long long number) except -1
    cdef int _indent(self, Py_ssize_t depth) except -1
    cdef int _bytes(self, bytes text) except -1
    cdef inline int _byte(self, unsigned char byte) except -1
