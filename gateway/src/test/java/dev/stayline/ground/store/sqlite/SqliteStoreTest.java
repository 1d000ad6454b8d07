package dev.stayline.ground.store.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.stayline.ground.store.SqlStoreContract;
import dev.stayline.ground.store.Store;
import dev.stayline.ground.store.StoreException;
import dev.stayline.ground.store.Write;
import dev.stayline.ground.store.sql.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteStoreTest extends SqlStoreContract {
  private Path file;
  private Store store;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    file = Files.createDirectory(folder.resolve("odd ?name#")).resolve("test.db");
    store = new SqliteStore(file);
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Override
  protected Store store() {
    return store;
  }

  private int number(String query) throws SQLException {
    try (Sql sql = Sqlite.connect(file)) {
      return sql.query(query, row -> row.getInt(1)).getFirst();
    }
  }

  @Test
  void everyConnectionSyncsEachCommit() throws SQLException {
    int full = 2;
    assertThat(number("PRAGMA synchronous")).isEqualTo(full);
  }

  @Test
  void aFailedCommitLeavesNothingAndTheNextOneWorks() {
    store.commit(List.of(advance("a", 1, 2, null)));
    assertThatThrownBy(
            () -> store.commit(List.of(advance("b", 1, 1, null), advance("a", 1, 2, null))))
        .isInstanceOf(StoreException.class);
    assertThat(store.session("b")).isEmpty();
    store.commit(List.of(advance("b", 1, 1, null)));
    assertThat(store.session("b")).isPresent();
  }

  @Test
  void aLongHistoryIsErasedAFewRowsAtATime() throws SQLException {
    store.commit(
        LongStream.rangeClosed(1, 200)
            .<Write>mapToObj(seq -> advance("a", seq, seq, null))
            .toList());
    store.commit(List.of(new Write.Delete("a"), new Write.Purge()));
    assertThat(number("SELECT count(*) FROM events")).isBetween(1, 199);
    while (store.needsPurge()) {
      store.commit(List.of(new Write.Purge()));
    }
    assertThat(number("SELECT count(*) FROM events")).isZero();
  }

  @Test
  void aNewerFormatIsRefusedUntouched() throws Exception {
    store.close();
    try (Sql sql = Sqlite.connect(file)) {
      sql.script("PRAGMA user_version = " + (Sqlite.FORMAT + 1));
    }
    byte[] before = Files.readAllBytes(file);
    assertThatThrownBy(() -> new SqliteStore(file)).hasMessageContaining("upgrade Stayline");
    assertThatThrownBy(() -> Sqlite.readSetting(file, "providers"))
        .hasMessageContaining("upgrade Stayline");
    assertThat(file).hasBinaryContent(before);
  }

  @Test
  void aDamagedFileIsNamedAndNotReplaced() throws IOException {
    store.close();
    Files.writeString(file, "not a database ".repeat(100));
    assertThatThrownBy(() -> new SqliteStore(file))
        .isInstanceOf(StoreException.class)
        .hasMessageContaining(file.toString());
    assertThat(file).content(UTF_8).startsWith("not a database");
  }
}
