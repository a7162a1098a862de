from bcpy.bitstream.entries cimport Entries
from bcpy.ir.labeller cimport Labelled

cdef str _record_name(Entries entries, Py_ssize_t index, dict layouts)
cdef dict _fields(Labelled block, Py_ssize_t index, object layout)
