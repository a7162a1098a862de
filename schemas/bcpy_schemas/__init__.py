"""What LLVM bitcode is: record layouts and tables. Knows nothing of `bcpy`."""
