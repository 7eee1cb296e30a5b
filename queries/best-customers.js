const op = require('/MarkLogic/optic');

const customers = op.fromView('Customer', 'Customer');
const orders = op.fromView('Order', 'Order');

orders.joinInner(customers, op.on(orders.col('orderedBy'), customers.col('customerId')))
  .groupBy(['customerId', 'lastName'], [op.sum('spent', 'total')])
  .orderBy(op.desc('spent'))
  .limit(3)
  .result();
