"""Each method is decoded once and translated to a Python function, which reads and writes the heap's bytes.

Nothing from a class file reaches the generated source except numbers. Its variables are `a3` and `v3` for local
variable 3 (a reference, or anything else), `r0` and `t0` for intermediate values, `x0` and `y0` for the operand stack
where paths meet, and the globals `s0`... for sites, which are linked when they are first used.
"""
