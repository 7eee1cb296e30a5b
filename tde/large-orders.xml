<template xmlns="http://marklogic.com/xdmp/tde">
  <description>Orders of 100 or more.</description>
  <context>/envelope/instance/Order[total >= 100]</context>
  <rows>
    <row>
      <schema-name>sales</schema-name>
      <view-name>large_orders</view-name>
      <columns>
        <column><name>orderId</name><scalar-type>long</scalar-type><val>orderId</val></column>
        <column><name>customerId</name><scalar-type>long</scalar-type><val>orderedBy</val></column>
        <column><name>total</name><scalar-type>decimal</scalar-type><val>total</val></column>
      </columns>
    </row>
  </rows>
</template>
