package dev.stayline.cli.common;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.Stayline;
import dev.stayline.cli.display.Printable;
import dev.stayline.client.Endpoint;
import dev.stayline.client.StaylineClient;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.event.SessionState;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.SessionDetail;
import dev.stayline.protocol.operation.SessionOperations;
import dev.stayline.protocol.operation.SessionOperations.ListSessions;
import dev.stayline.protocol.operation.SessionOperations.SessionPage;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import dev.stayline.protocol.operation.SessionSummary;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A command that talks to the running gateway. */
public abstract class ClientCommand extends Subcommand {

  /** How many of the newest sessions are looked through for one in this folder. */
  private static final int NEAR_SESSIONS = 1000;

  private @Nullable StaylineClient client;

  public final Endpoint endpoint() {
    Optional<Endpoint> named = PairedGateways.endpointOf(io, Stayline.gatewayOf(spec));
    return named
        .filter(endpoint -> !(endpoint instanceof Endpoint.Local))
        .or(() -> AgentIdentity.endpointOf(io))
        .or(() -> named)
        .orElseGet(this::usualEndpoint);
  }

  /** Returns the gateway to use when none is named: the one that {@code connect} chose. */
  public Endpoint usualEndpoint() {
    PairedGateways remotes = PairedGateways.read(io);
    return remotes.current() == null
        ? new Endpoint.Local(io.home())
        : remotes.named(remotes.current()).endpoint();
  }

  /**
   * Returns the names of a session's devices by id. It never waits after the first load, so a
   * device that has only just acted goes by its id that once.
   */
  public final UnaryOperator<String> authorNames(String sessionId) {
    Map<String, String> names = new ConcurrentHashMap<>();
    Supplier<CompletableFuture<?>> load =
        () ->
            client()
                .insist(ProofOperations.AUTHORS, new SessionRef(sessionId))
                .thenAccept(list ->
                    list.authors().forEach(author -> names.put(author.deviceId(), author.name())));
    StaylineClient.waitFor(load.get());
    return id -> {
      if (names.putIfAbsent(id, id) == null) {
        var _ = load.get();
        return id;
      }
      return names.getOrDefault(id, id);
    };
  }

  /** Says whether a failure means only that no gateway runs on this machine's home. */
  public final boolean isNoLocalGateway(StaylineException failure) {
    return failure.is(ErrorCode.UNREACHABLE) && endpoint() instanceof Endpoint.Local;
  }

  /** Connects at first use, so that wrong use is reported whether or not a gateway runs. */
  public final StaylineClient client() {
    if (client == null) {
      client = StaylineClient.connect(endpoint());
    }
    return client;
  }

  /** Java would wait 300 ms at its exit for a thread that is still reading. */
  public final void disconnect() {
    if (client != null) {
      client.close();
    }
  }

  /** Makes a call that is safe to repeat, through any reconnection. */
  public final <I extends Record, O extends Record> O ask(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(client().insist(operation, input));
  }

  /** Makes a call that must not be repeated. */
  public final <I extends Record, O extends Record> O once(Operation<I, O> operation, I input) {
    return StaylineClient.waitFor(client().call(operation, input));
  }

  /** Returns sessions, newest first, fetching pages as they are needed. */
  public final Stream<SessionSummary> sessions(@Nullable SessionState state) {
    return sessions(state, false);
  }

  /** With {@code archived}, it returns only those, and else none of them. */
  public final Stream<SessionSummary> sessions(@Nullable SessionState state, boolean archived) {
    return sessionsLike(
        new ListSessions(null, null, state, null, null, archived ? true : null, null));
  }

  public final Stream<SessionSummary> sessionsLike(ListSessions filter) {
    Function<@Nullable String, SessionPage> page =
        cursor ->
            ask(
                SessionOperations.LIST,
                new ListSessions(
                    cursor,
                    null,
                    filter.state(),
                    filter.agent(),
                    filter.cwd(),
                    filter.archived(),
                    filter.urgentFirst()));
    return Stream.iterate(
            Optional.of(page.apply(null)),
            Optional::isPresent,
            last -> last.map(SessionPage::nextCursor).map(page))
        .flatMap(each -> each.orElseThrow().sessions().stream());
  }

  /**
   * Finds a session by its id, the start of that, or its title. With none given, or a dot, it is
   * the newest that works where the command is run. With none given and none there, it is the
   * newest of all.
   */
  public final SessionDetail session(@Nullable String given) {
    if (given == null || given.equals(".")) {
      return session(
          ownerOfWorktree()
              .or(() ->
                  sessions(null, false)
                      .limit(NEAR_SESSIONS)
                      .filter(worksHere())
                      .findFirst()
                      .map(SessionSummary::sessionId))
              .or(() ->
                  sessions(null, false)
                      .findFirst()
                      .filter(_ -> given == null)
                      .map(SessionSummary::sessionId))
              .orElseThrow(() ->
                  ErrorCode.NOT_FOUND.because(
                      "There are no sessions %s. Try `stayline chat demo`",
                      given == null ? "yet" : "in this folder")));
    }
    try {
      return ask(SessionOperations.GET, new SessionRef(given));
    } catch (StaylineException e) {
      if (!e.is(ErrorCode.NOT_FOUND) || given.isBlank()) {
        throw e;
      }
      List<SessionSummary> matches = named(given);
      if (matches.size() > 1) {
        throw new WrongUse("'%s' matches several sessions:".formatted(given) + listed(matches));
      }
      return session(matches.stream().findFirst().orElseThrow(() -> e).sessionId());
    }
  }

  /**
   * An id's start comes before a whole title, and that before words of a title. Archived sessions
   * come last.
   */
  private List<SessionSummary> named(String given) {
    List<SessionSummary> all = Stream.concat(sessions(null, false), sessions(null, true)).toList();
    Pattern words = Pattern.compile("(?iu)(?<![\\p{L}\\p{N}])" + Pattern.quote(given.strip()));
    Predicate<SessionSummary> hasWords =
        each -> words.matcher(requireNonNullElse(each.title(), "")).find();
    return Stream.<Predicate<SessionSummary>>of(
            each -> each.sessionId().startsWith(given),
            each -> given.strip().equalsIgnoreCase(each.title()),
            each -> each.archived() == null && hasWords.test(each),
            hasWords)
        .map(test -> all.stream().filter(test).limit(5).toList())
        .filter(found -> !found.isEmpty())
        .findFirst()
        .orElse(List.of());
  }

  private static String listed(List<SessionSummary> sessions) {
    return sessions.stream()
        .map(each ->
            "\n  " + each.sessionId() + "  " + Printable.line(requireNonNullElse(each.title(), "")))
        .collect(joining());
  }

  private Predicate<SessionSummary> worksHere() {
    return Checkout.around(io.folder())
        .<Predicate<SessionSummary>>map(checkout -> checkout::isWhereWorks)
        .orElse(session -> session.cwd().equals(io.folderOr(null)));
  }

  /**
   * As {@link #session}, but with none given it is the newest of the repository that the command is
   * run in. If that has none, it is the newest of all, and the user is told where that works.
   */
  public final SessionDetail sessionToRead(@Nullable String given) {
    Checkout here = given == null ? Checkout.around(io.folder()).orElse(null) : null;
    if (here == null) {
      return session(given);
    }
    return newestIn(here)
        .orElseGet(() -> {
          SessionDetail newest = session(null);
          io.note(
              "No session works in this repository. Using the newest session, which works in "
                  + Printable.name(newest.cwd()));
          return newest;
        });
  }

  /** As {@link #sessionToRead}, but it never turns to another repository unasked. */
  public final SessionDetail sessionToChange(@Nullable String given) {
    Checkout here = given == null ? Checkout.around(io.folder()).orElse(null) : null;
    if (here == null) {
      return session(given);
    }
    return newestIn(here)
        .orElseThrow(() ->
            new WrongUse(
                "No session works in this repository, %s. Name one with --session; `stayline ls` lists them"
                    .formatted(Printable.name(here.top().toString()))));
  }

  /** A session's worktree is named for it. */
  private Optional<String> ownerOfWorktree() {
    Checkout here =
        Checkout.around(io.folder()).filter(checkout -> checkout.main() != null).orElse(null);
    try {
      return Optional.ofNullable(here)
          .map(checkout ->
              ask(SessionOperations.GET, new SessionRef(checkout.top().getFileName().toString())))
          .filter(found -> Path.of(found.cwd()).startsWith(requireNonNull(here).top()))
          .map(SessionDetail::sessionId);
    } catch (StaylineException e) {
      if (e.is(ErrorCode.NOT_FOUND) || e.is(ErrorCode.NOT_AVAILABLE)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  private Optional<SessionDetail> newestIn(Checkout checkout) {
    return ownerOfWorktree()
        .or(() ->
            sessions(null)
                .filter(checkout::isWhereWorks)
                .findFirst()
                .map(SessionSummary::sessionId))
        .map(this::session);
  }

  /** As {@link #session}, but with none given it is the only one in one of these states. */
  public final SessionDetail sessionIn(
      @Nullable String given, String doing, SessionState... states) {
    if (given != null) {
      return session(given);
    }
    Optional<String> here = ownerOfWorktree();
    List<SessionSummary> all =
        Arrays.stream(states)
            .flatMap(this::sessions)
            .filter(each -> here.isEmpty() || here.get().equals(each.sessionId()))
            .toList();
    List<SessionSummary> near = all.stream().filter(worksHere()).toList();
    List<SessionSummary> ids = near.isEmpty() ? all : near;
    if (ids.size() > 1) {
      throw new WrongUse("Several sessions are %s; name one of:".formatted(doing) + listed(ids));
    }
    return session(
        ids.stream()
            .map(SessionSummary::sessionId)
            .findFirst()
            .orElseThrow(() -> ErrorCode.NOT_FOUND.because("No session is %s", doing)));
  }
}
