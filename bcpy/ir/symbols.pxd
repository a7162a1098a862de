from bcpy.ir.attribute_lists cimport AttributeList
from bcpy.ir.values cimport Value

cdef class Attributed(Value):
    cdef public object module
    cdef public Py_ssize_t list_id
    cdef public Py_ssize_t stored_list_id
    cdef readonly list lists

    cdef int attach(self, object module, object lists, Py_ssize_t list_id) except -1
    cdef int note_edit(self) except -1

cdef class GlobalValue(Attributed):
    cdef public str name
    cdef public bint has_name
    cdef public Py_ssize_t entry
    cdef public Py_ssize_t value_type
    cdef public unsigned long long stored_linkage

    cdef int start_symbol(self, object module, object lists, Py_ssize_t list_id) except -1

cdef class GlobalVariable(GlobalValue):
    pass

cdef class Alias(GlobalValue):
    cdef public bint is_ifunc

cdef class Survey:
    cdef public list calls
    cdef public list addresses
    cdef public list block_addresses
    cdef public Py_ssize_t instruction_count
    cdef public bint has_unused_values
    cdef public bint has_tokens
    cdef public bint has_swifterror
    cdef public list use_lists
    cdef public bint is_stale
    cdef public object opaque_reason

cdef class Function(GlobalValue):
    cdef public unsigned long long calling_convention
    cdef public Py_ssize_t body_entry
    cdef public bint calls_edited
    cdef public bytes encoded
    cdef public object open_body
    cdef public Survey surveyed
    cdef public list absorbed

    cdef int start_function(self, object module, object lists, Py_ssize_t list_id) except -1
    cpdef Survey last_survey(self)

cdef class CallSite(Attributed):
    cdef public Function caller
    cdef public Function callee
    cdef public Function target
    cdef public object asm
    cdef public object layout
    cdef public Py_ssize_t index
    cdef public Py_ssize_t entry
    cdef public unsigned long long written_list_id
    cdef public Py_ssize_t function_type
    cdef public tuple extra_types
    cdef public unsigned long long calling_convention
    cdef public unsigned long long immediates
    cdef public bint is_musttail
    cdef public bint is_used
    cdef public bint has_token
    cdef public bint has_other_bundles

    cdef int start_call(self, Function caller, Py_ssize_t list_id) except -1
