from bcpy.ir.attribute_lists cimport AttributeList
