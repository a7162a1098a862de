cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled, Labeller, Program
from bcpy.ir.outline cimport Outline
from bcpy.ir.symbol_reader cimport Symbols
from bcpy.ir.symbols cimport Function
from bcpy.ir.types cimport TypeTable

@cython.final
cdef class Scanner:
    cdef readonly object module
    cdef public Function function
    cdef readonly TypeTable types
    cdef readonly Labeller labeller
    cdef readonly Vector value_types
    cdef readonly Vector rows
    cdef readonly Vector uses
    cdef readonly Vector mentions
    cdef readonly bint has_unknown_constants
    cdef readonly list module_constants
    cdef readonly list module_constant_starts
    cdef readonly Py_ssize_t global_count
    cdef readonly Py_ssize_t module_count
    cdef readonly Labelled body
    cdef readonly Labelled constants
    cdef readonly Vector signatures
    cdef readonly Py_ssize_t first_constant
    cdef readonly Py_ssize_t first_instruction
    cdef readonly Py_ssize_t block_count
    cdef readonly Outline outline
    cdef unsigned long long stack_space

    cpdef object scan(self, Function function, bint stored=*)
    cpdef Labelled home_of(self, Py_ssize_t value)
    cdef int _scan_records(self) except -1
    cdef int _scan_constants(self, Labelled out) except -1
    cdef int _make_room(self, Py_ssize_t count) except -1
    cdef inline int _define(self, unsigned long long type_id, Py_ssize_t row) except -1
    cdef unsigned long long _result(self, unsigned long long code, Py_ssize_t index) except? 1
    cdef unsigned long long _indexed(self, unsigned long long source, Py_ssize_t index) except? 1
    cdef unsigned long long _address(self, unsigned long long source, Py_ssize_t index) except? 1
    cdef unsigned long long _field_index(self, unsigned long long value) except? 1
