-- One row per job and slot.
CREATE OR REPLACE VIEW rounds AS
SELECT job, slot, status, reasons, started, seconds FROM store.rounds;

-- One row per run that a job made.
CREATE OR REPLACE VIEW job_runs AS
SELECT job, slot, model, run FROM store.job_runs;
