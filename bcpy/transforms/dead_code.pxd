from bcpy.ir.values cimport Instruction

cdef Py_ssize_t _NO_TYPE

cdef _count_uses(Instruction user, object step)
cdef bint _dies(Instruction instruction, object can_go) except -1
