cimport cython
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector
from bcpy.ir.labeller cimport Labelled, Program
from bcpy.ir.scanner cimport Scanner
from bcpy.ir.symbols cimport Alias, CallSite, Function, Survey
from bcpy.ir.types cimport TypeTable

@cython.final
cdef class Surveyor:
    cdef Scanner scanner
    cdef list symbols
    cdef Vector kinds
    cdef unsigned long long token_tag
    cdef unsigned long long list_count

    cpdef Survey survey(self, Function function, object sites)
    cdef int _survey_constants(self, Labelled block, Survey survey) except -1
    cdef inline int _note(self, unsigned long long value, list found) except -1
    cdef CallSite _new_site(self, Function function, Py_ssize_t index)
    cdef int _describe_call(self, CallSite site, Py_ssize_t index, Survey survey) except -1
    cdef bint _is_number(self, unsigned long long value) except -1
    cdef int _resolve_callee(self, CallSite site, unsigned long long value, Survey survey) except -1
