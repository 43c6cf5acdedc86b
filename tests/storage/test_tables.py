import weakref

import numpy as np

from forecaster.storage.tables import insert


def test_a_long_transaction_does_not_keep_the_arrays_that_it_inserted(wh):
    with wh.store.writing() as db:
        db.execute("CREATE TABLE numbers (value DOUBLE)")
        values = np.ones(10)
        held = weakref.ref(values)
        insert(db, "numbers", {"value": values})
        del values
        assert held() is None
        assert db.execute("SELECT sum(value) FROM numbers").fetchall() == [(10,)]
