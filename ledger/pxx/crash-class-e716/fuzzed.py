class A:
    p = 1
print([A()][0].p)
