"""The spans that an operator has called real, which a forecast anchors on however odd they look."""

from collections.abc import Sequence

from forecaster.marts import Member
from forecaster.storage.tables import Connection, among

Spans = Sequence[tuple[int, int]]


def called_real(db: Connection, members: Sequence[Member]) -> dict[str, Spans]:
    """By member, the rejected findings of its targets."""
    owners = {series.id: member.name for member in members for series in member.targets}
    query = f"""SELECT series_id, epoch(start)::BIGINT, epoch("end")::BIGINT FROM store.current_findings
        WHERE status = 'rejected' AND "check" <> 'gap' AND {among("series_id", owners)}"""
    spans: dict[str, list[tuple[int, int]]] = {member.name: [] for member in members}
    for series_id, start, end in db.execute(query).fetchall():
        spans[owners[series_id]].append((start, end))
    return dict(spans)
