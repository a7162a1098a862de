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
    cdef readonly AttributeTable table
    cdef readonly tuple groups
    cdef public Py_ssize_t id
    cdef public object edits
    cdef object _function_set
    cdef object _slots

    cdef object _of_slot(self, unsigned long long slot)
    cpdef object get(self, object slot=*)

@cython.final
cdef class AttributeTable:
    cdef readonly object module
    cdef readonly Entries group_entries
    cdef readonly Entries list_entries
    cdef readonly dict stored_groups
    cdef readonly AttributeList empty
    cdef readonly list list_rows
    cdef readonly list stored
    cdef readonly list lists
    cdef dict _lists
    cdef dict _groups
    cdef dict _by_identity

    cpdef object decode(self, Group group)
    cpdef Group group(self, object slot, object attributes)
    cpdef AttributeList intern(self, object groups)
    cpdef Py_ssize_t id_of(self, AttributeList attribute_list) except -1
