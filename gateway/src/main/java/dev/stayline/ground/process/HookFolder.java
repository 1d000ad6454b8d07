package dev.stayline.ground.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.stayline.ground.disk.Trees;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The part of a spool that its process can see. Through it {@code hook.sh} asks the gateway about
 * tool calls. They are files, so that a question outlasts a gateway. A confined process can write
 * only in the inbox, and so cannot answer itself. Running agents depend on this layout. Every
 * method blocks, and is safe to repeat.
 *
 * <pre>
 * hook.sh            the script
 * rules              there while the script must ask; without it, every call goes ahead at once
 * ID.answer          what the script is to print; empty lets the call go ahead
 * inbox/heard        there once the agent has run the script
 * inbox/ID.question  a tool call as JSON, until it is answered or its script has gone
 * </pre>
 */
public record HookFolder(Path path) {
  public static final String SCRIPT = "hook.sh";
  public static final String HEARD = "inbox/heard";

  private static final String QUESTION = ".question";
  private static final String ANSWER = ".answer";
  private static final Duration KEEP_ANSWERS = Duration.ofMinutes(1);

  Path inbox() {
    return path.resolve("inbox");
  }

  void prepare(Map<String, String> files) throws IOException {
    Files.createDirectories(inbox());
    try (InputStream script = requireNonNull(HookFolder.class.getResourceAsStream(SCRIPT))) {
      replace(SCRIPT, script.readAllBytes());
    }
    for (Map.Entry<String, String> file : files.entrySet()) {
      replace(file.getKey(), file.getValue().getBytes(UTF_8));
    }
  }

  public boolean wasHeard() {
    return Files.exists(path.resolve(HEARD), LinkOption.NOFOLLOW_LINKS);
  }

  public void mustAsk(boolean must) throws IOException {
    if (!must) {
      Files.deleteIfExists(path.resolve("rules"));
    } else if (Files.notExists(path.resolve("rules")) && Files.isDirectory(path)) {
      replace("rules", new byte[0]);
    }
  }

  public List<String> questionIds() throws IOException {
    return Trees.children(inbox()).stream()
        .map(file -> file.getFileName().toString())
        .filter(name -> name.matches("\\w{1,32}\\" + QUESTION))
        .map(name -> name.substring(0, name.length() - QUESTION.length()))
        .toList();
  }

  /** Returns at most so many bytes of a question, and none of one that is no plain file. */
  public byte[] question(String id, int maxBytes) {
    Path file = inbox().resolve(id + QUESTION);
    if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
      return new byte[0];
    }
    try (InputStream in = Files.newInputStream(file, LinkOption.NOFOLLOW_LINKS)) {
      return in.readNBytes(maxBytes);
    } catch (IOException withdrawn) {
      return new byte[0];
    }
  }

  public void answer(String id, String text) throws IOException {
    if (Files.exists(inbox().resolve(id + QUESTION), LinkOption.NOFOLLOW_LINKS)) {
      long stale = System.currentTimeMillis() - KEEP_ANSWERS.toMillis();
      for (Path file : Trees.children(path)) {
        if (file.toString().endsWith(ANSWER) && file.toFile().lastModified() < stale) {
          Files.deleteIfExists(file);
        }
      }
      replace(id + ANSWER, text.getBytes(UTF_8));
      // An agent that has made a folder of its question only loses the answer.
      var _ = inbox().resolve(id + QUESTION).toFile().delete();
    }
  }

  /** By a rename, so that nobody reads half of it, and no link in its place is followed. */
  private void replace(String name, byte[] content) throws IOException {
    Path draft = Files.write(path.resolveSibling("hook.new"), content);
    Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
  }
}
