class A:
    p = []
    def __init__(self):
        self.p.append(1)
A()
