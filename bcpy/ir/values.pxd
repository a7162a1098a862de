cdef class Value:
    cdef public Py_ssize_t type
    cdef public Py_ssize_t id
    cdef public bint is_local
    cdef object mark

    cdef int start(self, Py_ssize_t type) except -1

cdef class Argument(Value):
    cdef readonly Py_ssize_t index

cdef class BasicBlock(Value):
    cdef public list instructions

cdef class Operation(Value):
    cdef public object layout
    cdef public list operands
    cdef public bytes labels
    cdef public unsigned long long abbreviation

    cdef int start_record(self, object layout, Py_ssize_t type, object operands,
                          bytes labels) except -1
    cpdef object get(self, str name)
    cpdef list values(self)
    cpdef int substitute(self, dict replacements) except -1
    cpdef object copy(self)

cdef class Constant(Operation):
    cdef public unsigned long long type_abbreviation

cdef class Instruction(Operation):
    cdef public BasicBlock block
    cdef public object site
    cdef public list bundles
    cdef public Operation location
    cdef public list debug_records
    cdef public list attachments

    cdef int start_instruction(self, object layout, Py_ssize_t type, object operands,
                               bytes labels) except -1
    cpdef list uses(self)
    cpdef int substitute(self, dict replacements) except -1
    cpdef object copy(self)
