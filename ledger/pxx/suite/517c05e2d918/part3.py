class C31:
    def __init__(self, p33):
        self.x32 = p33
    def __lt__(self, p30):
        return self.x32 < p30.x32
