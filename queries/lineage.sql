-- Which source each of a customer's golden values comes from.
SELECT l.property, l.value, string_agg(l.source, ', ' ORDER BY l.source) AS sources
FROM semhub.lineage l JOIN Customer c ON c._entity_id = l.entity_id
WHERE c.customerId = 301
GROUP BY l.property, l.value
ORDER BY l.property
