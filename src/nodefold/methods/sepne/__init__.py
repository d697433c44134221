"""SepNE (Li, Zhang and Song, AAAI 2019 and TKDE 2020), and the Nyström method that it improves on."""
