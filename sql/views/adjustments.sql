-- One row per outage or adjustment by hand, withdrawn ones too.
CREATE OR REPLACE VIEW adjustments AS
SELECT id, series, model, start, "end", action, amount, note, made, withdrawn FROM store.adjustments;
