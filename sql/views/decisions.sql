-- One row per decision ever made. `undone` is when it was taken back.
CREATE OR REPLACE VIEW decisions AS
SELECT id, made.made_at AS made, decision.action, series.name AS series, start, "end", finding, value, replaced,
    note, undoing.made_at AS undone
FROM store.decisions AS decision
JOIN store.series AS series USING (series_id)
JOIN store.versions AS made ON made.version = since_version
LEFT JOIN store.versions AS undoing ON undoing.version = until_version;
