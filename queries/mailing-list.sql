-- A view that tde/mailing-list.json defines.
SELECT * FROM marketing.mailing_list ORDER BY name LIMIT 10
