cimport cython
from bcpy.bitstream.abbreviation cimport Abbreviation
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.vector cimport Vector

@cython.final
cdef class BitReader:
    cdef readonly object data
    cdef readonly Py_ssize_t origin
    cdef const unsigned int[::1] words
    cdef unsigned long long bits
    cdef int bit_count
    cdef Py_ssize_t next_word
    cdef Py_ssize_t end_word

    cdef inline Py_ssize_t _position(self) noexcept
    cdef inline Py_ssize_t _left(self) noexcept
    cdef inline int _seek(self, Py_ssize_t word) noexcept
    cdef inline int _refill(self) except -1
    cdef int _fail(self, str cause) except -1
    cdef inline unsigned long long _fixed(self, int width) except? 0x7BADBAD
    cdef inline unsigned long long _vbr(self, int width) except? 0x7BADBAD
    cdef inline unsigned long long _scalar(self, unsigned long long encoding,
                                           unsigned long long value) except? 0x7BADBAD
    cdef Py_ssize_t _count(self, int bits_each) except -1
    cdef unsigned long long _unabbreviated(self, Vector operands) except? 0x7BADBAD
    cdef unsigned long long _abbreviated(self, Abbreviation abbreviation,
                                         Entries entries) except? 0x7BADBAD
    cdef unsigned long long _skip_block(self, Vector operands) except? 0x7BADBAD
    cdef Abbreviation _definition(self)
    cdef Entries _new_entries(self)
    cdef int _decode(self, Entries entries, dict info) except -1
    cpdef Entries read_child(self, Entries parent, Py_ssize_t index, dict info, Entries into=*)
