-- How many of each source's records have a twin, there or elsewhere.
SELECT source, count(*) AS records, count(*) FILTER (WHERE twins > 0) AS merged
FROM (
  SELECT source, count(*) OVER (PARTITION BY entity_id) - 1 AS twins
  FROM semhub.crosswalk WHERE entity_type = 'Customer'
)
GROUP BY source ORDER BY source
