package dev.stayline.cli.chat;

import static java.util.stream.Collectors.joining;

import dev.stayline.cli.display.Printable;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.event.EventData.RequestOpened;
import dev.stayline.protocol.operation.TurnOperations.Respond;
import dev.stayline.protocol.text.Excerpt;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Puts a session's open requests to a person, one at a time and a line at a time. Thread-safe. */
public final class RequestPrompter {
  private static final Pattern REFUSAL_WITH_WORDS = Pattern.compile("(?is)no?[,.:]?\\s+(.+)");

  private final String sessionId;
  private final SequencedMap<String, RequestOpened> open = new LinkedHashMap<>();
  private final Map<String, String> fieldsGiven = new LinkedHashMap<>();
  private boolean accepted;

  public RequestPrompter(String sessionId) {
    this.sessionId = sessionId;
  }

  public synchronized void opened(RequestOpened request) {
    open.putIfAbsent(request.requestId(), request);
  }

  public synchronized void resolved(String requestId) {
    if (current().filter(request -> request.requestId().equals(requestId)).isPresent()) {
      fieldsGiven.clear();
      accepted = false;
    }
    open.remove(requestId);
  }

  public synchronized Optional<RequestOpened> current() {
    return open.values().stream().findFirst();
  }

  /** Returns what to ask next, if anything. */
  public synchronized Optional<String> question() {
    return current()
        .map(request -> {
          if (request.kind() == RequestOpened.Kind.ELICITATION) {
            return accepted
                ? FormField.allOf(request).get(fieldsGiven.size()).question()
                : Excerpt.of(request.title(), 60) + "  [y] answer  [n] decline";
          }
          List<RequestOpened.Answer> options = request.options();
          return Excerpt.of(request.title(), 60)
              + IntStream.range(0, options.size())
                  .mapToObj(i -> "  [" + (i + 1) + "] " + options.get(i).name())
                  .collect(joining());
        })
        .map(Printable::line);
  }

  /** Takes a line. Returns the answer once it is complete, or throws if the line does not fit. */
  public synchronized Optional<Respond> answer(String line) {
    Matcher refusal = REFUSAL_WITH_WORDS.matcher(line.strip());
    if (!accepted && refusal.matches()) {
      return current().map(request -> Answers.deny(sessionId, request, refusal.group(1)));
    }
    return current()
        .flatMap(request ->
            request.kind() == RequestOpened.Kind.PERMISSION
                ? Optional.of(permit(request, line.strip()))
                : fill(request, line));
  }

  private Respond permit(RequestOpened request, String word) {
    if (word.matches("[1-9]\\d?") && Integer.parseInt(word) <= request.options().size()) {
      return new Respond(
          sessionId,
          request.requestId(),
          request.options().get(Integer.parseInt(word) - 1).optionId(),
          null);
    }
    return isYes(
            word, "Answer with an option's number, or y or n. After n, any words go to the agent")
        ? Answers.allow(sessionId, request, false)
        : Answers.deny(sessionId, request);
  }

  private Optional<Respond> fill(RequestOpened request, String line) {
    List<FormField> fields = FormField.allOf(request);
    if (accepted) {
      FormField field = fields.get(fieldsGiven.size());
      var _ = field.parse(line);
      fieldsGiven.put(field.name(), line);
    } else if (!isYes(line.strip(), "Answer y or n")) {
      return Optional.of(Answers.deny(sessionId, request));
    }
    accepted = fieldsGiven.size() < fields.size();
    if (accepted) {
      return Optional.empty();
    }
    Respond answer = Answers.accept(sessionId, request, fieldsGiven);
    fieldsGiven.clear();
    return Optional.of(answer);
  }

  private static boolean isYes(String word, String otherwise) {
    if (!word.matches("(?i)y|yes|n|no")) {
      throw ErrorCode.INVALID_PARAMS.because("%s", otherwise);
    }
    return word.matches("(?i)y|yes");
  }
}
