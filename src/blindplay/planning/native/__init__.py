"""A compiler from everyday Python to machine code, for states that are not arrays.

It runs a function's syntax tree with the state unknown. What is known already, such as walls and
actions, is worked out by Python itself; what depends on the state is written out as LLVM code.
Whatever it cannot do exactly becomes a trap: the code gives up on that state, and Python does it.
"""
