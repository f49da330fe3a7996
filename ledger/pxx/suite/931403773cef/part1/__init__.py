class B1:
    def __init__(self):
        self.x2 = ".rc"
class B4:
    def __init__(self):
        self.x5 = "a1 b22 c333"
