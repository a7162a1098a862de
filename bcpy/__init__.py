"""Read, edit and write LLVM bitcode without LLVM."""
