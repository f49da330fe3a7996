class C14:
    def __init__(self, p16, p15, p17="a,b"):
        self.x18 = p16
        self.x19 = p15
        self.x20 = p17
    def m21(self, p22, p23=0.1):
        if p22 is not None:
            pass
        if p23:
            return (-11,)
    def __invert__(self):
        self.x18 = ()
        return 1
    def m24(self, p25, p27, p26):
        if False:
            return None
