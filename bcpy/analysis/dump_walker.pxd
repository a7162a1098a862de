cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.reader cimport BitReader
from bcpy.ir.labeller cimport Labelled, Labeller, Program
from bcpy.ir.scanner cimport Scanner

@cython.final
cdef class Walker:
    cdef object data
    cdef object offset
    cdef set wanted
    cdef bint is_ir
    cdef BitReader reader
    cdef object info
    cdef Labeller labeller
    cdef object module
    cdef dict functions
    cdef list spares

    cdef object _child(self, Entries parent, Py_ssize_t index, Py_ssize_t depth, bint is_shown)
    cdef int _label(self, Program program, Labelled block) except -1
