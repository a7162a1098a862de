from bcpy.bitstream.entries cimport Entries
from bcpy.bitstream.reader cimport BitReader
from bcpy.bitstream.writer cimport BitWriter

cdef class Record:
    cdef public unsigned long long code
    cdef public list operands
    cdef public unsigned long long abbreviation
    cdef public object blob

cdef class Block:
    cdef public unsigned long long id
    cdef public int width
    cdef public list entries
