cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.reader cimport BitReader
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Program
from bcpy.ir.symbols cimport Function

@cython.final
cdef class Outline:
    cdef readonly Entries body
    cdef readonly Entries constants
    cdef readonly Py_ssize_t constants_row
    cdef readonly dict info
    cdef readonly Py_ssize_t instruction_count
    cdef readonly Py_ssize_t call_count
    cdef readonly Vector first_users
    cdef readonly Vector first_constant_users
    cdef object module
    cdef Entries entries
    cdef BitReader reader
    cdef Py_ssize_t last_info_entry
    cdef dict last_info

    cpdef int read(self, Function function, Entries into, bint stored=*) except -1
    cpdef object load(self, Function function, bint stored=*)
    cdef object check_constants(self, Entries entries, Py_ssize_t user)
