package dev.stayline.ground.store.sql;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.stayline.protocol.operation.None;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One connection with its prepared statements. One thread uses it at a time. */
public final class Sql implements AutoCloseable {
  /** Reads the current row. */
  public interface Row<T> {
    T read(ResultSet row) throws SQLException;
  }

  /** The body of a transaction. */
  public interface Work {
    void run() throws SQLException;
  }

  /** Part of a transaction that another has begun. */
  public interface Change {
    void apply(Sql sql) throws SQLException;
  }

  /** Where the two databases differ in what this class does. */
  public enum Dialect {
    SQLITE,
    POSTGRES
  }

  private final Connection connection;
  private final Dialect dialect;
  private final Map<String, PreparedStatement> prepared = new HashMap<>();

  public Sql(Connection connection, Dialect dialect) {
    this.connection = connection;
    this.dialect = dialect;
  }

  public <T> T unwrap(Class<T> type) throws SQLException {
    return connection.unwrap(type);
  }

  public boolean isClosed() throws SQLException {
    return connection.isClosed();
  }

  /** Runs statements that take no parameters. */
  public void script(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.executeUpdate(sql);
    }
  }

  public int update(String sql, @Nullable Object... parameters) throws SQLException {
    PreparedStatement statement = bind(sql, Arrays.asList(parameters));
    try {
      int changed = statement.executeUpdate();
      statement.clearParameters();
      return changed;
    } catch (SQLException e) {
      throw forget(sql, e);
    }
  }

  /** Runs a statement for each list of parameters, with no round trip between them. */
  public int[] updateEach(String sql, List<? extends List<? extends @Nullable Object>> rows)
      throws SQLException {
    if (rows.isEmpty()) {
      return new int[0];
    }
    try {
      for (List<? extends @Nullable Object> row : rows) {
        bind(sql, row).addBatch();
      }
      PreparedStatement statement = requireNonNull(prepared.get(sql));
      int[] changed = statement.executeBatch();
      statement.clearParameters();
      return changed;
    } catch (SQLException e) {
      // The failure of a batch quotes its parameters, which are users' words.
      throw forget(sql, requireNonNullElse(e.getNextException(), e));
    }
  }

  public <T> List<T> query(String sql, Row<T> row, @Nullable Object... parameters)
      throws SQLException {
    try (ResultSet rows = bind(sql, Arrays.asList(parameters)).executeQuery()) {
      List<T> read = new ArrayList<>();
      while (rows.next()) {
        read.add(row.read(rows));
      }
      return read;
    } catch (SQLException e) {
      throw forget(sql, e);
    }
  }

  /** Runs a query whose rows do not matter, and says whether it gave any. */
  public boolean execute(String sql, @Nullable Object... parameters) throws SQLException {
    return !query(sql, _ -> true, parameters).isEmpty();
  }

  /** Returns the one number that a query gives. */
  public long number(String sql, @Nullable Object... parameters) throws SQLException {
    return query(sql, row -> row.getLong(1), parameters).getFirst();
  }

  /** Goes through rows that need not fit in memory. Call it inside a transaction. */
  public void forEach(String sql, Row<None> row) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      if (dialect == Dialect.SQLITE) {
        var _ = readAll(statement.executeQuery(sql), row);
        return;
      }
      statement.execute("DECLARE walk NO SCROLL CURSOR FOR " + sql);
      for (boolean more = true; more; ) {
        more = readAll(statement.executeQuery("FETCH 32 FROM walk"), row);
      }
      statement.execute("CLOSE walk");
    }
  }

  private static boolean readAll(ResultSet rows, Row<None> row) throws SQLException {
    try (rows) {
      boolean any = false;
      for (; rows.next(); any = true) {
        row.read(rows);
      }
      return any;
    }
  }

  /**
   * Begins and commits by hand: after a full disk SQLite rolls back by itself, and the driver's own
   * transaction handling would then go on outside any transaction.
   */
  public void transaction(Work work) throws SQLException {
    within(dialect == Dialect.SQLITE ? "BEGIN IMMEDIATE" : "BEGIN", work);
  }

  /** Reads the database as it is at one moment, and holds up no writer. */
  public void snapshot(Work work) throws SQLException {
    within(
        dialect == Dialect.SQLITE ? "BEGIN" : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
        work);
  }

  private void within(String begin, Work work) throws SQLException {
    update(begin);
    try {
      work.run();
      update("COMMIT");
    } catch (SQLException | RuntimeException | Error e) {
      try {
        script("ROLLBACK");
      } catch (SQLException alreadyRolledBack) {
        e.addSuppressed(alreadyRolledBack);
      }
      throw e;
    }
  }

  private PreparedStatement bind(String sql, List<? extends @Nullable Object> parameters)
      throws SQLException {
    PreparedStatement statement = prepared.get(sql);
    if (statement == null) {
      statement = connection.prepareStatement(sql);
      prepared.put(sql, statement);
    }
    for (int i = 0; i < parameters.size(); i++) {
      statement.setObject(i + 1, storable(parameters.get(i)));
    }
    return statement;
  }

  /**
   * PostgreSQL's text cannot hold a zero. What must be exact, such as events, is stored as bytes.
   */
  private @Nullable Object storable(@Nullable Object value) {
    return switch (value) {
      case Boolean flag -> flag ? 1 : 0;
      case String text when dialect == Dialect.POSTGRES -> text.replace('\0', '\ufffd');
      case null, default -> value;
    };
  }

  /** SQLite's driver cannot run a statement again once it has failed. */
  private SQLException forget(String sql, SQLException failure) {
    PreparedStatement statement = prepared.remove(sql);
    try {
      if (statement != null) {
        statement.close();
      }
    } catch (SQLException e) {
      failure.addSuppressed(e);
    }
    return failure;
  }

  @Override
  public void close() throws SQLException {
    connection.close();
  }
}
