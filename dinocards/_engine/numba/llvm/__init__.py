"""All raw LLVM IR: the compiled forms of what rules and kernels call."""
