package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One named thing that the gateway can do, with all that any part needs to know of it. Every door
 * reaches it by its name. Only its declaration, a constant of an {@link OperationGroup}, changes
 * it.
 */
public final class Operation<I extends Record, O extends Record> {
  /** Where an operation is carried out when several hosts share a store. */
  public enum RunsOn {
    /** The host of the session that it names, or else the one that was called. */
    SESSION_HOST,
    /** The host that was called, since it only reads the store. */
    ANY_HOST,
    /** Likewise, and even while the database is away. */
    ANY_HOST_WITHOUT_STORE,
    /** The host that keeps the rooms. */
    ROOM_HOST
  }

  private final String name;
  private final Role role;
  private final Class<I> input;
  private final Class<O> output;
  private final String summary;
  private final boolean changesSession;
  private Guests guests;
  private boolean openToAgents;
  private boolean needsControl;
  private boolean mayWaitForEver;
  private Function<I, RunsOn> runsOn = _ -> RunsOn.SESSION_HOST;
  private Function<I, @Nullable String> session = Operation::sessionNamedBy;
  private Function<I, @Nullable String> held = _ -> null;
  private @Nullable ToolOffer tool;

  /**
   * A share link may call it only if it is about the link's session.
   *
   * @param role the least role that may call it
   * @param input a record whose components are the parameters; those not nullable are required
   */
  public Operation(String name, Role role, Class<I> input, Class<O> output, String summary) {
    this.name = name;
    this.role = role;
    this.input = input;
    this.output = output;
    this.summary = summary;
    boolean aboutSession =
        AboutSession.class.isAssignableFrom(input) || AboutWorkspace.class.isAssignableFrom(input);
    guests = aboutSession && role != Role.OWNER ? Guests.OWN_SESSION : Guests.NONE;
    changesSession = aboutSession && role != Role.OBSERVER;
    needsControl = changesSession;
  }

  public Operation<I, O> openTo(Guests others) {
    guests = others;
    return this;
  }

  /** Lets an agent call it: on the sessions that it has started and, to read, on its own. */
  public Operation<I, O> openToAgents() {
    openToAgents = true;
    return this;
  }

  /** Lets a driver call it while another has sole control of the session. */
  public Operation<I, O> withoutControl() {
    needsControl = false;
    return this;
  }

  public Operation<I, O> waitingForEver() {
    mayWaitForEver = true;
    return this;
  }

  public Operation<I, O> on(RunsOn host) {
    return on(_ -> host);
  }

  public Operation<I, O> on(Function<I, RunsOn> host) {
    runsOn = host;
    return this;
  }

  /**
   * Names the session of an input that is neither {@link AboutSession} nor {@link AboutWorkspace}.
   */
  public Operation<I, O> about(Function<I, @Nullable String> sessionId) {
    session = sessionId;
    return this;
  }

  public Operation<I, O> holding(Function<I, @Nullable String> id) {
    held = id;
    return this;
  }

  public Operation<I, O> asTool(ToolOffer offer) {
    tool = offer;
    return this;
  }

  public String name() {
    return name;
  }

  public Role role() {
    return role;
  }

  public Class<I> input() {
    return input;
  }

  public Class<O> output() {
    return output;
  }

  public String summary() {
    return summary;
  }

  public Guests guests() {
    return guests;
  }

  public boolean admitsAgents() {
    return openToAgents;
  }

  /** Says whether it is refused on a connection that only observes the session. */
  public boolean changesSession() {
    return changesSession;
  }

  /** Says whether it is refused while another has sole control. */
  public boolean needsControl() {
    return needsControl;
  }

  /** Says whether its reply depends on an agent or a person, and may take any time. */
  public boolean mayWaitForEver() {
    return mayWaitForEver;
  }

  public RunsOn runsOn(I request) {
    return runsOn.apply(request);
  }

  public @Nullable String sessionOf(I request) {
    return session.apply(request);
  }

  /** Names what a call takes hold of for as long as its connection lasts, such as a session. */
  public Optional<String> heldBy(I request) {
    return Optional.ofNullable(held.apply(request));
  }

  /** Says how it is offered to models, if it is. */
  public Optional<ToolOffer> tool() {
    return Optional.ofNullable(tool);
  }

  /** Returns the parameters' names, each optional one with a question mark. */
  public List<String> parameters() {
    return Arrays.stream(input.getRecordComponents())
        .map(component -> component.getName() + (Binder.isRequired(component) ? "" : "?"))
        .toList();
  }

  /** Returns the operations that are constants of these classes, by name. */
  public static List<Operation<?, ?>> allIn(Class<?>... groups) {
    return Stream.of(groups)
        .flatMap(OperationGroup::constantsOf)
        .<Operation<?, ?>>mapMulti((constant, found) -> {
          if (constant instanceof Operation<?, ?> operation) {
            found.accept(operation);
          }
        })
        .sorted(Comparator.comparing(Operation::name))
        .toList();
  }

  private static @Nullable String sessionNamedBy(Record request) {
    return switch (request) {
      case AboutSession about -> about.sessionId();
      case AboutWorkspace about -> about.sessionId();
      default -> null;
    };
  }

  @Override
  public String toString() {
    return name;
  }
}
