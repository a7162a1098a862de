cimport cython

@cython.final
cdef class Vector:
    cdef unsigned long long[::1] data
    cdef object storage
    cdef Py_ssize_t capacity
    cdef public Py_ssize_t size

    cpdef int append(self, unsigned long long value) except -1
    cpdef int reserve(self, Py_ssize_t extra) except -1
    cdef Vector part(self, Py_ssize_t start, Py_ssize_t capacity)
    cdef int fill(self, Py_ssize_t count, unsigned long long value) except -1
    cpdef list slice(self, Py_ssize_t start, Py_ssize_t stop)
