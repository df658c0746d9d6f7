import gc
import weakref

from pellucid.core.memo import Memo


def test_work_that_gives_its_subject_back_does_not_keep_it_alive():
    memo = Memo()
    watched = weakref.ref(memo)
    gc.disable()
    try:
        assert memo.once(lambda same: same) is memo
        del memo
        assert watched() is None
    finally:
        gc.enable()
