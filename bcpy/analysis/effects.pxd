from bcpy.ir.symbols cimport CallSite, Function

cdef str _PREFIX

cdef class CallEffects:
    cdef readonly object release
    cdef dict _lists
    cdef dict _intrinsics

    cpdef object of_list(self, object attribute_list)
    cpdef object of_function(self, Function function)
    cpdef bint has_side_effects(self, CallSite call) except -1
    cpdef bint is_marked(self, CallSite call) except -1
    cpdef bint is_convergent(self, CallSite call) except -1
    cdef object _vouched(self, CallSite call)

cdef bint _may_write(CallSite call, object own, object callee) except -1
