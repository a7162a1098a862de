from bcpy.ir.symbols cimport Attributed, CallSite, Function
