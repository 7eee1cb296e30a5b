import java.sql.*;

/** Prints what a BI tool asks for through JDBC, a line per answer. */
public class Listings {
    static void print(String label, ResultSet rows, String... columns) throws SQLException {
        while (rows.next()) {
            StringBuilder line = new StringBuilder(label);
            for (String column : columns) line.append('|').append(rows.getString(column));
            System.out.println(line);
        }
    }

    public static void main(String[] arguments) throws Exception {
        try (Connection connection = DriverManager.getConnection(arguments[0], arguments[1], System.getenv("PGPASSWORD"))) {
            connection.setReadOnly(true);
            DatabaseMetaData about = connection.getMetaData();
            System.out.println("valid|" + connection.isValid(5) + "|" + connection.getTransactionIsolation());
            print("catalog", about.getCatalogs(), "TABLE_CAT");
            print("schema", about.getSchemas(), "TABLE_SCHEM");
            print("table", about.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_SCHEM", "TABLE_NAME");
            print("column", about.getColumns(null, "Order", "Order", "%"), "COLUMN_NAME", "TYPE_NAME", "ORDINAL_POSITION");
            print("key", about.getPrimaryKeys(null, "Order", "Order"), "COLUMN_NAME");
            print("key", about.getImportedKeys(null, "Order", "Order"), "FKCOLUMN_NAME");
            print("key", about.getIndexInfo(null, "Order", "Order", false, true), "INDEX_NAME");
            print("type", about.getTypeInfo(), "TYPE_NAME");
            print("function", about.getFunctions(null, null, "%"), "FUNCTION_NAME");

            connection.setAutoCommit(false);
            PreparedStatement query = connection.prepareStatement(
                "SELECT orderId, total, placed FROM \"Order\" WHERE orderedBy = ? AND placed > ? AND total > ? ORDER BY 1");
            query.setFetchSize(1);
            for (int run = 0; run < 7; run++) {  // From the fifth run on, the driver asks for binary.
                query.setInt(1, 1);
                query.setTimestamp(2, Timestamp.valueOf("2020-01-01 00:00:00"));
                query.setBigDecimal(3, new java.math.BigDecimal("0.05"));
                ResultSet rows = query.executeQuery();
                System.out.println("kind|" + rows.getMetaData().getColumnTypeName(2));
                while (rows.next()) {
                    System.out.println("row|" + rows.getLong(1) + "|" + rows.getBigDecimal(2) + "|" + rows.getTimestamp(3).toInstant());
                }
            }
            connection.commit();
        }
    }
}
