cimport cython
from bcpy.ir.symbols cimport CallSite, Function

@cython.final
cdef class SlotTexts:
    cdef object _module
    cdef object _covers
    cdef dict _groups
    cdef dict _lists
    cdef dict _uses

    cpdef object of_function(self, Function function)
    cpdef object of_call(self, CallSite call)
    cpdef object listed_function(self, Function function)
    cpdef object listed_call(self, CallSite call)
