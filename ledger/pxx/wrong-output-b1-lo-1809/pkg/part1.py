class B1:
    def __init__(self, insert):
        self.lo = insert
