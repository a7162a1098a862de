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
    cdef Py_ssize_t end_word
    cdef bint is_too_wide

    cdef inline Py_ssize_t _next_word(self) noexcept
    cdef inline Py_ssize_t _left(self) noexcept
    cdef inline int _seek(self, Py_ssize_t word) noexcept
    cdef int _enter(self, Py_ssize_t start, Py_ssize_t end) except -1
    cdef inline int _check(self) except -1
    cdef int _fail(self, str cause) except -1
    cdef int _fail_count(self, unsigned long long count) except -1
    cdef inline unsigned long long _fixed(self, int width) noexcept
    cdef inline unsigned long long _vbr(self, int width) noexcept
    cdef unsigned long long _rest_of_vbr(self, unsigned long long value, int width) noexcept
    cdef inline unsigned long long _scalar(self, unsigned long long encoding,
                                           unsigned long long value) noexcept
    cdef int _blob(self, Entries entries) except -1
    cdef inline Py_ssize_t _count(self, int bits_each) except -1
    cdef unsigned long long _unabbreviated(self, Vector operands) except? 0x7BADBAD
    cdef unsigned long long _abbreviated(self, Abbreviation abbreviation,
                                         Entries entries) except? 0x7BADBAD
    cdef unsigned long long _skip_block(self, Vector operands) except? 0x7BADBAD
    cdef Abbreviation _definition(self)
    cdef Entries _new_entries(self)
    cdef int _decode(self, Entries entries, dict info) except -1
    cpdef Entries read_child(self, Entries parent, Py_ssize_t index, dict info, Entries into=*)
