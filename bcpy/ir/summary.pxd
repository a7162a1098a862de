from bcpy.bitstream.entries cimport Entries
from bcpy.ir.attribute_lists cimport AttributeList
from bcpy.ir.symbols cimport Function
