"""Both tiers of validation, on all that is stored."""

import pandas as pd

from forecaster.marts import Layout
from forecaster.progress import progress
from forecaster.storage.series import all_series
from forecaster.storage.store import Store
from forecaster.storage.versions import next_version
from forecaster.validation.conditions import check_conditions
from forecaster.validation.ledger import Revision, standing
from forecaster.validation.reports import findings
from forecaster.validation.rules import batches, review
from forecaster.validation.scope import scope_of


def validate(
    store: Store,
    series: str | None = None,
    model: str | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
) -> pd.DataFrame:
    """Run the rule checks on each series, then each model's conditions check, and return the findings.

    `series` and `model` narrow the work to one series, or to those that one model reads. A model of many
    series fans out over `workers` processes, or over the Dask `cluster` at that address.
    """
    with store.reading() as db:
        scope = scope_of(db, store.definitions, series, model)
    _check_rules(store, set(scope.series))
    for layout in scope.layouts:
        if series is None:
            check_conditions(store, layout.model.name, None, workers, cluster)
        elif targeted := [one for one in layout.members if scope.series[series] in one.targets]:
            check_conditions(store, layout.model.name, targeted[0].name, workers, cluster)
    if series is None and model is None:
        _withdraw_orphans(store, scope.layouts)
    found = findings(store)
    wanted = found["model"].isna() | found["model"].isin([one.model.name for one in scope.layouts])
    return found[found["series"].isin(scope.series) & (wanted | (model is None))].reset_index(drop=True)


def _check_rules(store: Store, names: set[str]) -> None:
    """Loads have done this, but a series' unit may have become known since, or a release added a check."""
    with store.reading() as db:
        starts = {
            one: one.start for one in all_series(db).values() if one.name in names and one.start is not None
        }
        groups = [[one.name for one in batch] for batch in batches(db, starts)]
    for group in progress(groups, "rule checks"):
        with store.writing() as db:
            catalogue = all_series(db)
            if revision := review(
                db, store.zone, {catalogue[name]: catalogue[name].start or 0 for name in group}
            ):
                revision.write(db, next_version(db, "validate"))


def _withdraw_orphans(store: Store, layouts: list[Layout]) -> None:
    """Findings of models that are gone, or that have another target now."""
    judged = {
        (one.model.name, part.id) for one in layouts for member in one.members for part in member.targets
    }
    with store.writing() as db:
        found = standing(db, "model IS NOT NULL")
        revision = Revision(gone=[one for one in found if (one.model, one.series_id) not in judged])
        revision.spare_decided(db)
        if revision:
            revision.write(db, next_version(db, "validate"))
