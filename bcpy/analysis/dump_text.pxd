cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled

@cython.final
cdef class Printer:
    cdef bytearray storage
    cdef unsigned char[::1] buffer
    cdef readonly Py_ssize_t size
    cdef Py_ssize_t operand_room
    cdef list prefixes
    cdef Vector roles
    cdef Vector names
    cdef dict record_names

    cpdef int line(self, Py_ssize_t depth, str text) except -1
    cdef Py_ssize_t _start_line(self, Py_ssize_t at, Py_ssize_t depth, bytes text) except -1
    cdef Py_ssize_t _operands(self, Py_ssize_t at, Labelled block, Py_ssize_t start,
                              Py_ssize_t stop) except -1
    cdef inline Py_ssize_t _character(self, Py_ssize_t at, int byte) except -1
    cdef inline Py_ssize_t _number(self, Py_ssize_t at, unsigned long long number) noexcept
    cdef inline Py_ssize_t _bytes(self, Py_ssize_t at, bytes text) except -1
    cdef inline Py_ssize_t _byte(self, Py_ssize_t at, unsigned char byte) noexcept
    cdef int _grow(self, Py_ssize_t size) except -1
    cdef inline int _reserve(self, Py_ssize_t size) except -1
