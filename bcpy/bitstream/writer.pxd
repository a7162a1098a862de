cimport cython
from bcpy.bitstream.abbreviation cimport Abbreviation
from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.reader cimport BitReader
from bcpy.bitstream.vector cimport Vector

cdef bint _scalar_fits(unsigned long long encoding, unsigned long long width,
                       unsigned long long value) noexcept
cdef bint _fits(Abbreviation abbreviation, unsigned long long code, Vector operands,
                Py_ssize_t start, Py_ssize_t stop, bint has_blob) except -1

@cython.final
cdef class BitWriter:
    cdef bytearray buffer
    cdef unsigned int[::1] words
    cdef Py_ssize_t capacity
    cdef Py_ssize_t filled
    cdef Py_ssize_t borrowed_words
    cdef list borrowed
    cdef unsigned long long pending
    cdef int pending_bits
    cdef int width
    cdef list inherited
    cdef list defined
    cdef list enclosing
    cdef Vector scratch
    cdef unsigned long long watched_id
    cdef Py_ssize_t watched_depth
    cdef Vector watched

    cdef inline Py_ssize_t _size(self) noexcept
    cdef int _reserve(self, Py_ssize_t extra) except -1
    cdef inline int _fixed(self, unsigned long long value, int width) except -1
    cdef inline int _vbr(self, unsigned long long value, int width) except -1
    cdef inline int _scalar(self, unsigned long long encoding, unsigned long long width,
                            unsigned long long value) except -1
    cdef inline bint _is_watched(self, unsigned long long block_id) except -1
    cdef int _flush(self) except -1
    cdef int _long_vbr(self, unsigned long long value, int width) except -1
    cdef int _borrow(self, object run) except -1
    cdef int _align(self) except -1
    cdef int _header(self, unsigned long long block_id, int width, Py_ssize_t length) except -1
    cdef int _copy_words(self, BitReader source, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef int _copy_bits(self, BitReader source, Py_ssize_t start, Py_ssize_t stop) except -1
    cdef Abbreviation _abbreviation(self, unsigned long long kind)
    cpdef int enter(self, unsigned long long block_id, int width, object inherited) except -1
    cpdef int leave(self) except -1
    cpdef int emit(self, unsigned long long kind, unsigned long long code, Vector operands,
                   Py_ssize_t start, Py_ssize_t stop, object blob) except -1
    cpdef int record(self, unsigned long long code, object operands, unsigned long long kind=*,
                     object blob=*) except -1
    cpdef int copy(self, Entries entries, Py_ssize_t first, Py_ssize_t last) except -1
