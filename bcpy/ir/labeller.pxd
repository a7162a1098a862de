cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.types cimport TypeTable

@cython.final
cdef class Program:
    cdef readonly Vector steps
    cdef readonly Vector starts

    cpdef bint knows(self, unsigned long long code) except -1

@cython.final
cdef class Labelled:
    cdef readonly Entries entries
    cdef readonly Vector labels
    cdef readonly Vector resolved
    cdef readonly Vector types

    cpdef int prepare(self) except -1

@cython.final
cdef class Labeller:
    cdef readonly TypeTable types
    cdef readonly Vector value_types
    cdef readonly Vector registers
    cdef readonly Vector register_types
    cdef readonly Vector uses
    cdef readonly Vector forward_uses
    cdef readonly Vector mentions
    cdef public unsigned long long use_weight
    cdef public unsigned long long mention_limit
    cdef public bint is_relative
    cdef public unsigned long long value_limit
    cdef public unsigned long long block_limit
    cdef readonly unsigned long long function_type
    cdef Labelled out
    cdef Vector operands
    cdef Vector labels
    cdef Vector resolved
    cdef Py_ssize_t index
    cdef Py_ssize_t position
    cdef Py_ssize_t stop

    cpdef int label(self, Program program, Labelled out, Py_ssize_t index) except -1
    cdef inline bint _holds(self, unsigned long long test, Vector steps, Py_ssize_t at) except -1
    cdef inline int _take(self, Py_ssize_t slot, unsigned long long label,
                          unsigned long long role) except -1
    cdef inline Py_ssize_t _start(self, Program program, Labelled out, Py_ssize_t index) except -1
    cdef bint _is_wide(self, unsigned long long type_id) except -1
    cdef int _take_numbers(self, unsigned long long label) except -1
    cdef inline int _take_needed(self, unsigned long long label, unsigned long long role) except -1
    cdef int _take_forward(self, Py_ssize_t slot, unsigned long long value,
                           unsigned long long role) except -1
    cdef int _take_arguments(self, Vector steps, Py_ssize_t at) except -1
    cdef int _fail_short(self, unsigned long long label) except -1

cpdef unsigned long long stored_reference(unsigned long long role, Py_ssize_t target,
                                          Py_ssize_t next_id, bint is_relative) noexcept
