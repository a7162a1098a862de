cimport cython
from bcpy.bitstream.abbreviation cimport Abbreviation
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector

@cython.final
cdef class BitReader:
    cdef readonly object data
    cdef readonly Py_ssize_t origin
    cdef const unsigned int[::1] words
    cdef Py_ssize_t position
    cdef Py_ssize_t end

    cdef int _fail(self, str cause) except -1
    cdef inline unsigned long long _fixed(self, int width) except? 0xBADBADBAD
    cdef inline unsigned long long _vbr(self, int width) except? 0xBADBADBAD
    cdef inline unsigned long long _scalar(self, unsigned long long encoding,
                                           unsigned long long value) except? 0xBADBADBAD
    cdef Py_ssize_t _count(self, int bits_each) except -1
    cdef unsigned long long _unabbreviated(self, Vector operands) except? 0xBADBADBAD
    cdef unsigned long long _abbreviated(self, Abbreviation abbreviation,
                                         Entries entries) except? 0xBADBADBAD
    cdef unsigned long long _skip_block(self, Vector operands) except? 0xBADBADBAD
    cdef Abbreviation _definition(self)
    cdef int _decode(self, Entries entries, dict info) except -1
    cpdef Entries read_child(self, Entries parent, Py_ssize_t index, dict info, Entries into=*)
