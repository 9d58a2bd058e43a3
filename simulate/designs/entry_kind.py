"""What the entries of a design can be. That decides which questions have a meaning, and how matrices are held."""

from enum import Flag, auto


class EntryKind(Flag):
    BINARY = auto()  # zeros and ones
    SIGNS = auto()  # integers from −1 to 1
    INTEGERS = auto()  # of any size up to 2⁵³
    ELEMENTS = auto()  # of a finite field, coded as 0, …, q − 1
    REALS = auto()


BITS = EntryKind.BINARY | EntryKind.SIGNS  # made from one bit each, and at most 1 in absolute value
SETS = EntryKind.BINARY | EntryKind.INTEGERS  # rows can be sets. Integers are checked for that in each trial
EXACT = ~EntryKind.REALS  # they have an exact rank
NUMBERS = ~EntryKind.ELEMENTS  # they have singular values
