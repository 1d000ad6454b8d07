package dev.stayline.core.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.stayline.ground.process.Exit;
import dev.stayline.ground.process.Spool;
import dev.stayline.protocol.json.ByteSink;
import dev.stayline.protocol.json.Json;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** A process in a simulation: an ACP agent of either version, and its spool. */
final class SimulatedAgent implements Spool {
  /** Everything that the agents of one run have received and said. */
  static final class Diary {
    final List<String> prompts = new ArrayList<>();
    final List<String> answers = new ArrayList<>();
    final List<String> chunks = new ArrayList<>();
    final Set<String> diedDuring = new HashSet<>();

    /** The prompts that an orderly stop cut short, and those of them that were still in a spool. */
    final Set<String> stoppedDuring = new HashSet<>();

    final Set<String> unread = new HashSet<>();
    final Set<String> refusedByStop = new HashSet<>();
  }

  private final Simulation simulation;
  private final Diary diary;
  private final int version;
  private final ByteSink input = new ByteSink(0);
  private final ByteSink output = new ByteSink(0);
  private final Deque<Runnable> work = new ArrayDeque<>();
  private int inputRead;
  private byte[] unwritten = new byte[0];
  private Runnable onceWritten = () -> {};
  private long reclaimed;
  private JsonNode turnId;
  private String prompt;
  private String lastPrompt;
  private boolean deaf;
  private boolean stopping;
  private Exit exit;
  boolean discarded;
  Runnable onChange = () -> {};

  SimulatedAgent(Simulation simulation, Diary diary, int version) {
    this.simulation = simulation;
    this.diary = diary;
    this.version = version;
  }

  SimulatedAgent neverRun() {
    exit = new Exit(null, "");
    return this;
  }

  boolean canStep() {
    return exit == null && (stopping || unwritten.length > 0 || !work.isEmpty() || lineEnd() >= 0);
  }

  void step(Random random) {
    if (stopping && random.nextBoolean()) {
      end(new Exit(143, ""));
    } else if (unwritten.length > 0) {
      int count = random.nextInt(4) == 0 ? 1 + random.nextInt(unwritten.length) : unwritten.length;
      output.add(unwritten, 0, count);
      unwritten = Arrays.copyOfRange(unwritten, count, unwritten.length);
      // A last line counts even without its line feed.
      if (unwritten.length <= 1) {
        onceWritten.run();
        onceWritten = () -> {};
      }
    } else if (lineEnd() >= 0 && (work.isEmpty() || random.nextBoolean())) {
      int end = lineEnd();
      receive(Json.MAPPER.readTree(input.array(), inputRead, end - inputRead));
      inputRead = end + 1;
    } else if (!work.isEmpty()) {
      work.remove().run();
    }
    onChange.run();
  }

  private void end(Exit how) {
    exit = how;
    if (!simulation.isStopping()) {
      return;
    }
    // The last prompt's reply may not be written yet.
    if (lastPrompt != null && (prompt != null || !work.isEmpty() || unwritten.length > 0)) {
      diary.stoppedDuring.add(lastPrompt);
    }
    new String(input.array(), inputRead, input.size() - inputRead, UTF_8)
        .lines()
        .map(line -> Json.MAPPER.readTree(line).at("/params/prompt/0/text"))
        .filter(JsonNode::isString)
        .forEach(text -> {
          diary.stoppedDuring.add(text.stringValue());
          diary.unread.add(text.stringValue());
        });
  }

  private int lineEnd() {
    return IntStream.range(inputRead, input.size())
        .filter(i -> input.array()[i] == '\n')
        .findFirst()
        .orElse(-1);
  }

  private void receive(JsonNode message) {
    JsonNode id = message.path("id");
    switch (Json.text(message, "method", "")) {
      case "initialize" ->
          reply(
              id,
              version == 2
                  ? "{'protocolVersion':2,'capabilities':{'session':{}}}"
                  : "{'protocolVersion':1,'agentCapabilities':{'loadSession':true}}");
      case "session/new" -> reply(id, "{'sessionId':'theirs'}");
      case "session/resume" -> reply(id, "{}");
      case "session/load" -> {
        work.add(() -> update(chunk("replayed")));
        reply(id, "{}");
      }
      case "session/prompt" -> begin(id, message.at("/params/prompt/0/text").stringValue());
      case "session/cancel" -> {
        if (prompt != null && !deaf) {
          end("cancelled");
        }
      }
      default -> {
        String outcome = message.at("/result/outcome/outcome").stringValue();
        if (outcome.equals("cancelled") && simulation.isStopping()) {
          diary.stoppedDuring.add(
              prompt); // Nobody is asked what comes from an agent that is ending.
          diary.refusedByStop.add(prompt);
        } else {
          diary.answers.add(id.stringValue() + " " + outcome);
        }
        end(outcome.equals("selected") ? "end_turn" : "cancelled");
      }
    }
  }

  private void begin(JsonNode id, String text) {
    assertThat(prompt).as("a prompt in the middle of a turn").isNull();
    diary.prompts.add(text);
    prompt = text;
    lastPrompt = text;
    turnId = id;
    if (version == 2) {
      reply(id, "{'messageId':'m'}");
      work.add(() -> update("{'sessionUpdate':'state_update','state':'running'}"));
    }
    for (int i = 0; i < 2; i++) {
      String words = text + " #" + i;
      work.add(() -> {
        update(chunk(words));
        onceWritten = () -> diary.chunks.add(words);
      });
    }
    switch (text.replaceAll(" .*", "")) {
      case "ask" ->
          work.add(() ->
              write(
                  "{'id':'%s','method':'session/request_permission','params':{'options':[{'optionId':'yes'}]}}"
                      .formatted(text)));
      case "die" ->
          work.add(() -> {
            diary.diedDuring.add(text);
            exit = new Exit(1, "dead");
          });
      case "deaf" -> deaf = true;
      case "wait" -> {}
      default -> end("end_turn");
    }
  }

  private void end(String stopReason) {
    if (prompt == null) {
      return;
    }
    prompt = null;
    if (version == 1) {
      reply(turnId, "{'stopReason':'%s'}".formatted(stopReason));
    } else {
      work.add(() ->
          update(
              "{'sessionUpdate':'state_update','state':'idle','stopReason':'%s'}"
                  .formatted(stopReason)));
    }
  }

  private static String chunk(String text) {
    return "{'sessionUpdate':'agent_message_chunk','content':{'type':'text','text':'%s'}}"
        .formatted(text);
  }

  private void reply(JsonNode id, String result) {
    work.add(() -> write("{'id':%s,'result':%s}".formatted(id, result)));
  }

  private void update(String update) {
    write(
        "{'method':'session/update','params':{'sessionId':'theirs','update':%s}}"
            .formatted(update));
  }

  private void write(String line) {
    unwritten = (line.replace('\'', '"') + "\n").getBytes(UTF_8);
  }

  @Override
  public void completeInput(byte[] tail, long end) throws IOException {
    int missing = (int) (end - input.size());
    assertThat(missing).as("input that the spool lacks").isBetween(0, tail.length);
    int half = tail.length - missing / 2;
    simulation.effect();
    input.add(tail, tail.length - missing, half);
    simulation.fallibleEffect();
    input.add(tail, half, tail.length);
  }

  @Override
  public long outputSize() {
    return output.size();
  }

  @Override
  public byte[] readOutput(long offset, int length) {
    assertThat(offset).as("a read of output that was given back").isGreaterThanOrEqualTo(reclaimed);
    return Arrays.copyOfRange(output.array(), (int) offset, (int) offset + length);
  }

  @Override
  public Optional<Stderr> stderrFrom(long offset) {
    return Optional.empty();
  }

  @Override
  public boolean isEnding() {
    return stopping || exit != null;
  }

  @Override
  public Exit exit() {
    return exit;
  }

  @Override
  public void stop(boolean gently) {
    simulation.effect();
    stopping = true;
  }

  @Override
  public void reclaim(long outputCommitted, long read) {
    assertThat(read).as("input given back before it was read").isLessThanOrEqualTo(inputRead);
    reclaimed = Math.max(reclaimed, outputCommitted);
  }

  @Override
  public void release() {
    onChange = () -> {};
  }

  @Override
  public void discard() {
    assertThat(exit).as("the exit of a process that is discarded").isNotNull();
    simulation.effect();
    discarded = true;
  }

  /** A gateway has gone, and with it whatever it was doing to end this process. */
  void gatewayDied() {
    stopping = false;
    release();
  }
}
