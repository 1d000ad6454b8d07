package dev.stayline.protocol.operation;

import dev.stayline.protocol.Role;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * One named thing that the gateway can do. Every door reaches it by this name.
 *
 * @param role the least role that may call it
 * @param input a record whose components are the parameters; those not nullable are required
 */
public record Operation<I extends Record, O extends Record>(
    String name, Role role, Class<I> input, Class<O> output, String summary, Guests guests) {

  /** A share link may call it only if it is about the link's session. */
  public Operation(String name, Role role, Class<I> input, Class<O> output, String summary) {
    this(
        name,
        role,
        input,
        output,
        summary,
        role != Role.OWNER
                && (AboutSession.class.isAssignableFrom(input)
                    || AboutWorkspace.class.isAssignableFrom(input))
            ? Guests.OWN_SESSION
            : Guests.NONE);
  }

  /** Returns the first word of its name. */
  public String subject() {
    return name.substring(0, name.indexOf('.'));
  }

  Operation<I, O> openTo(Guests others) {
    return new Operation<>(name, role, input, output, summary, others);
  }

  /** Returns every declared operation. */
  public static List<Operation<?, ?>> all() {
    return allIn(
        GatewayOperations.class,
        SessionOperations.class,
        TurnOperations.class,
        EventOperations.class,
        ConnectionOperations.class,
        ChannelOperations.class,
        ProcessOperations.class,
        AccessOperations.class,
        PolicyOperations.class,
        ProofOperations.class,
        WorkspaceOperations.class,
        GitOperations.class,
        TransferOperations.class,
        SearchOperations.class,
        NotifyOperations.class,
        AgentOperations.class,
        DigestOperations.class,
        ProviderOperations.class,
        VoiceOperations.class,
        RoomOperations.class,
        RelayOperations.class,
        HostOperations.class,
        UpkeepOperations.class);
  }

  /** Returns the operations that are constants of these classes. */
  public static List<Operation<?, ?>> allIn(Class<?>... groups) {
    return Stream.of(groups)
        .flatMap(group -> Arrays.stream(group.getFields()))
        .filter(field -> field.getType() == Operation.class)
        .<Operation<?, ?>>map(Operation::valueOf)
        .sorted(Comparator.comparing(Operation::name))
        .toList();
  }

  private static Operation<?, ?> valueOf(Field constant) {
    try {
      return (Operation<?, ?>) constant.get(null);
    } catch (IllegalAccessException e) {
      throw new LinkageError("The constant is public", e);
    }
  }

  /** Returns the parameters' names, each optional one with a question mark. */
  public List<String> parameters() {
    return Arrays.stream(input.getRecordComponents())
        .map(component -> component.getName() + (Binder.isRequired(component) ? "" : "?"))
        .toList();
  }
}
