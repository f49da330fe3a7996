class C21:
    def __init__(self, p25):
        self.x27 = p25
        self.x28 = {}
    def __repr__(self):
        self.x28 = self.x28
        if 100:
            return "abab"
        return "Zz"
