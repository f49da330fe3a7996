class B12:
    def __init__(self):
        self.x13 = 0
class B15:
    pass
