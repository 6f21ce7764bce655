"""Reads the input of jobs whose job.yml says `input: text` or `input: table`.

Howdah ships this package with those jobs, and uses it itself to look at their input. It needs
Python 3.8 and nothing else.
"""
