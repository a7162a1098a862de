from bcpy.ir.attribute_lists cimport AttributeList, Group
from bcpy.ir.symbols cimport Attributed, CallSite, Function
