from bcpy.ir.symbols cimport CallSite, Function
