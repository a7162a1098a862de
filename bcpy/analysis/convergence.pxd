from bcpy.analysis.effects cimport CallEffects
from bcpy.ir.symbols cimport CallSite, Function

cdef bint _is_operation(CallSite call, object marked, CallEffects effects) except -1
