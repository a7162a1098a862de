cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.symbols cimport Alias, Function, GlobalValue, GlobalVariable
from bcpy.ir.types cimport TypeTable

cdef unsigned long long _field(Entries entries, Py_ssize_t row,
                               Py_ssize_t position) except? 0x7BADBAD
cdef unsigned long long _optional(Entries entries, Py_ssize_t row, Py_ssize_t position,
                                  unsigned long long default) except? 0x7BADBAD

@cython.final
cdef class Symbols:
    cdef readonly Vector rows
    cdef readonly Vector types
    cdef readonly list made
    cdef readonly list functions
    cdef readonly list variables
    cdef object module
    cdef Entries entries
    cdef TypeTable table
    cdef list lists
    cdef bytes strings
    cdef list positions
    cdef unsigned long long program_space
    cdef bint has_string_table
    cdef bint has_unnamed
    cdef bint is_all_made

    cdef int _read(self) except -1
    cdef bint _states_address(self, object at, Py_ssize_t row) except -1
    cdef Py_ssize_t _address_type(self, object at, Py_ssize_t row) except -1
    cdef GlobalValue _make(self, Py_ssize_t value)
    cdef int _find_bodies(self) except -1
