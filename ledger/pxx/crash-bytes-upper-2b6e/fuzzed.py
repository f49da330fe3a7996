class A:
    p = b"a"
print(A().p.upper())
