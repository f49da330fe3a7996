def f35(p22, p23, *p24):
    return 0.1
