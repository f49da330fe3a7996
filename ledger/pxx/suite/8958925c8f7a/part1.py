def f1():
    if False:
        return 5
    return -1
def f3():
    pass
def f9(p7, p8, p6):
    return -31
