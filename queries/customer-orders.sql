-- A merged customer has the orders of all its records.
SELECT Customer.lastName, "Order".orderId, "Order".item, "Order".total
FROM Customer, "Order"
WHERE Customer.customerId = 301
  AND Customer.customerId = "Order".orderedBy
ORDER BY "Order".orderId
