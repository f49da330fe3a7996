class C70:
    def __init__(self):
        self.x82 = 1
def f85(p69):
    return C70()
def f90():
    pass
