def f3(p4):
    return p4
