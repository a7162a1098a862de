cimport cython
from bcpy.ir.symbols cimport CallSite, Function

cdef str _PREFIX

@cython.final
cdef class Facts:
    cdef readonly bint is_convergent
    cdef readonly bint may_write
    cdef readonly bint is_nounwind
    cdef readonly bint will_return

cdef Facts _NO_FACTS

@cython.final
cdef class CallEffects:
    cdef readonly object release
    cdef dict _lists
    cdef dict _intrinsics

    cpdef Facts of_list(self, object attribute_list)
    cpdef Facts of_function(self, Function function)
    cpdef bint has_side_effects(self, CallSite call) except -1
    cpdef bint is_marked(self, CallSite call) except -1
    cpdef bint is_convergent(self, CallSite call) except -1
    cdef Facts _vouched(self, CallSite call)

cdef bint _may_write(CallSite call, Facts own, Facts callee) except -1
