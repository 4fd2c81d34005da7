import pytest
from gymnasium import spaces

import squirrel_gym as sg


@pytest.mark.parametrize(
    "space, size",
    [
        (spaces.Discrete(3, start=-1), 3),
        (spaces.Tuple([spaces.Discrete(2, start=5), spaces.Tuple([spaces.Discrete(3)])]), 6),
        (spaces.MultiDiscrete([[2, 3]], start=[[1, -1]]), 6),
        (spaces.Dict(a=spaces.MultiBinary(3), b=spaces.Discrete(2)), 16),
    ],
)
def test_every_element_has_one_number(space, size):
    numbering = sg.numbering(space)
    elements = [numbering.element(number) for number in range(size)]
    assert numbering.size == size and all(element in space for element in elements)
    assert [numbering.index(element) for element in elements] == list(range(size))


def test_the_last_part_counts_fastest():
    numbering = sg.numbering(spaces.Tuple([spaces.Discrete(4), spaces.Discrete(10)]))
    assert numbering.index((3, 7)) == 37
    with pytest.raises(ValueError, match="outside"):
        numbering.index((0, 10))
