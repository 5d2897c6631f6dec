"""The rules of Loot Survivor, compiled by Numba, in one file for each subject.

`step` is the place to start reading. Every rule takes one `World` record and changes it in place.
"""
