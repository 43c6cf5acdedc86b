-- One row per load, decision or change of definition.
CREATE OR REPLACE VIEW versions AS
SELECT version, made_at, action, detail FROM store.versions;
