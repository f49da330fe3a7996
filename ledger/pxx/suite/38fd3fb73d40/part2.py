def f29(p22, p23, *p24):
    v30 = p23[1]
    return 0.5
