cimport cython
from bcpy.bitstream.entries cimport Entries

@cython.final
cdef class Group:
    cdef readonly unsigned long long slot
    cdef readonly object id
    cdef readonly Py_ssize_t entry
    cdef object attributes

@cython.final
cdef class AttributeList:
    cdef readonly object table
    cdef readonly tuple groups
    cdef public Py_ssize_t id
    cdef public object edits
    cdef object _function_set
    cdef object _slots

    cdef object _of_slot(self, unsigned long long slot)
    cpdef object get(self, object slot=*)
