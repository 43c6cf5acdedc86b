-- One row per job that has had a round: its last, and the slots missed in the last week.
SELECT job, max(slot) AS last_slot, arg_max(status, slot) AS status, arg_max(reasons, slot) AS reasons,
    count(*) FILTER (status = 'missed' AND slot > to_timestamp($now) - INTERVAL 7 DAY) AS missed
FROM store.rounds
WHERE slot <= to_timestamp($now)
GROUP BY job
