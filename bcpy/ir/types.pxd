cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector

cdef int _fail_undefined(unsigned long long type_id) except -1

@cython.final
cdef class TypeTable:
    cdef readonly Entries entries
    cdef readonly Vector rows
    cdef readonly Vector codes
    cdef readonly bint opaque_pointers
    cdef readonly Py_ssize_t stored_count
    cdef readonly Py_ssize_t kept_count
    cdef Py_ssize_t boolean
    cdef Py_ssize_t last_pointer
    cdef unsigned long long last_space
    cdef Vector pointers
    cdef Vector plain_counts
    cdef Vector results
    cdef dict ids
    cdef dict derived
    cdef dict parsed

    cpdef unsigned long long code(self, unsigned long long type_id) except? 0
    cpdef int check(self, unsigned long long type_id) except -1
    cdef Py_ssize_t _type_at(self, unsigned long long type_id, Py_ssize_t position) except -1
    cdef unsigned long long _optional(self, unsigned long long type_id, Py_ssize_t position) except? 1
    cdef Py_ssize_t _result_position(self, unsigned long long type_id) except -1
    cdef Py_ssize_t _derive(self, unsigned long long code, unsigned long long first,
                            unsigned long long second, unsigned long long third) except -1
    cpdef bint is_void(self, unsigned long long type_id) except -1
    cpdef bint is_vector(self, unsigned long long type_id) except -1
    cpdef Py_ssize_t scalar(self, unsigned long long type_id) except -1
    cpdef Py_ssize_t member(self, unsigned long long type_id, unsigned long long index) except -1
    cpdef Py_ssize_t pointee(self, unsigned long long type_id) except -1
    cpdef unsigned long long address_space(self, unsigned long long type_id) except? 1
    cpdef Py_ssize_t result(self, unsigned long long type_id) except -1
    cpdef Py_ssize_t parameter_count(self, unsigned long long type_id) except -1
    cpdef Py_ssize_t parameter(self, unsigned long long type_id, Py_ssize_t index) except -1
    cdef Py_ssize_t plain_parameter_count(self, unsigned long long type_id) except -2
    cpdef Py_ssize_t pair(self, unsigned long long first, unsigned long long second) except -1
    cpdef Py_ssize_t integer(self, unsigned long long width) except -1
    cpdef Py_ssize_t pointer_to(self, unsigned long long pointee,
                                unsigned long long address_space) except -1
    cpdef Py_ssize_t shaped_like(self, unsigned long long shape,
                                 unsigned long long element) except -1
