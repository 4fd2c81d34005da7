import os
import sys

import pytest
from support import python

SCRIPT = """
import os, threading
from squirrel_gym.forks import do_all

def report(most=None):
    answers = do_all([lambda n=n: (n, os.getpid()) for n in range(5)], most)
    print([n for n, _ in answers], any(pid == os.getpid() for _, pid in answers))

report()
report(most=1)
try:
    do_all([int, lambda: 1 / 0])
except ZeroDivisionError:
    print("raised")
threading.Thread(target=threading.Event().wait, daemon=True).start()
report()
"""


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="nothing is forked")
def test_jobs_answer_in_order_and_are_forked_only_with_no_other_thread():
    lines = python("-c", SCRIPT).stdout.splitlines()
    assert lines == [
        "[0, 1, 2, 3, 4] False",
        "[0, 1, 2, 3, 4] True",
        "raised",
        "[0, 1, 2, 3, 4] True",
    ]
