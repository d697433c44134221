"""M-NMF (Wang, Cui, Wang, Pei, Zhu and Yang, AAAI 2017)."""
