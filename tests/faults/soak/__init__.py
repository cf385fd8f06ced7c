"""The soak: three real nodes under steady traffic, whose use of the machine must stay flat.

`traffic.py` is what they are asked to do, `gauges.py` measures and judges, and `__main__.py` keeps the pace.
"""
