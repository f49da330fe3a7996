class B1:
    def __init__(self, p2):
        self.x3 = p2
    @property
    def q4(self):
        return self.x3
class C19:
    def __init__(self, p20, p21, p22):
        self.add = p20
        self.index = p21
        self.x24 = p22
    def m25(self, p26, p27, p28):
        v29 = p27[1]
        v30 = p28[0]
        if False:
            return self
        return C19(p27, [], b"a")
    upper = b"a"
def f33(p32, p31):
    if 12:
        return []
    return [p31]
