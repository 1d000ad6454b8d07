package dev.stayline.protocol.operation;

import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.event.SessionState;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The raw layer, for clients that speak ACP themselves. A raw process is journalled as a session
 * with the same id, and its output is read with {@code session.attach}. Whoever writes to an agent
 * directly chooses its folders and MCP commands, and answers its requests, so that takes an owner.
 */
@OperationGroup.Listed(as = "processes")
public final class ProcessOperations implements OperationGroup {
  public static final Operation<StartProcess, ProcessStarted> START =
      new Operation<>(
              "process.start",
              Role.OWNER,
              StartProcess.class,
              ProcessStarted.class,
              "Starts an agent under an id of your choosing, owned by this connection or by its `owner` label. With `handshake`, the gateway initializes it first. Needs a connection.")
          .about(AsOwner::processId)
          .holding(AsOwner::processId);

  public static final Operation<WriteLine, None> WRITE =
      new Operation<>(
              "process.write",
              Role.OWNER,
              WriteLine.class,
              None.class,
              "Writes one line, and returns once it is stored. Repeating a `submissionId` writes nothing. Needs a connection.")
          .about(AsOwner::processId);

  public static final Operation<PassThrough, PassedBack> CALL =
      new Operation<>(
              "process.call",
              Role.OWNER,
              PassThrough.class,
              PassedBack.class,
              "Sends any ACP request under your `id` and returns the agent's reply, or with no `id` sends a notification. Needs a connection.")
          .waitingForEver()
          .about(AsOwner::processId);

  public static final Operation<ProcessRef, None> STOP =
      new Operation<>(
              "process.stop",
              Role.OWNER,
              ProcessRef.class,
              None.class,
              "Ends a process and all that it started. Needs a connection.")
          .about(AsOwner::processId);

  public static final Operation<ProcessRef, None> ADOPT =
      new Operation<>(
              "process.adopt",
              Role.OWNER,
              ProcessRef.class,
              None.class,
              "Makes this connection the owner of a process whose owner has disconnected. Needs a connection.")
          .about(AsOwner::processId)
          .holding(AsOwner::processId);

  public static final Operation<ListProcesses, ProcessList> LIST =
      new Operation<>(
          "process.list",
          Role.OBSERVER,
          ListProcesses.class,
          ProcessList.class,
          "Lists running processes, raw and managed, with their CPU, memory and uptime. `agentSessionId` finds the one that holds an agent's session.");

  private ProcessOperations() {}

  /** The input of an operation that only a process's owner may call. */
  public interface AsOwner {
    String processId();

    /** Names a part of the client, such as a window, that owns the process by itself. */
    @Nullable String owner();
  }

  public record StartProcess(
      String processId,
      String agent,
      String cwd,
      @Nullable String owner,
      @Nullable Boolean handshake)
      implements AsOwner {
    public StartProcess {
      Ids.check("processId", processId);
      Ids.check("owner", owner);
    }
  }

  /**
   * Attach after {@code after} to get all events of this run. {@code initialize} is the agent's
   * result.
   */
  public record ProcessStarted(long after, @Nullable JsonNode initialize) {}

  public record WriteLine(
      String processId, String line, @Nullable String owner, @Nullable String submissionId)
      implements AsOwner {
    public WriteLine {
      Ids.check("submissionId", submissionId);
      if (line.contains("\n")) {
        throw ErrorCode.INVALID_PARAMS.because("'line' must be one line, without its line feed");
      }
    }
  }

  public record PassThrough(
      String processId,
      String method,
      @Nullable JsonNode id,
      @Nullable JsonNode params,
      @Nullable String owner)
      implements AsOwner {
    public PassThrough {
      id = id == null || id.isNull() ? null : id;
      params = params == null || params.isNull() ? null : params;
      if (id != null && !id.isString() && !id.isIntegralNumber()) {
        throw ErrorCode.INVALID_PARAMS.because("'id' must be a string or a whole number");
      }
    }
  }

  public record PassedBack(@Nullable JsonNode result) {}

  public record ProcessRef(String processId, @Nullable String owner) implements AsOwner {
    public ProcessRef {
      Ids.check("owner", owner);
    }
  }

  public record ListProcesses(@Nullable String agentSessionId) {}

  public record ProcessList(List<ProcessInfo> processes) {}

  /**
   * A running process. A managed one has its session's id.
   *
   * @param orphaned whether it is raw, and no open connection owns it
   * @param sessions the agent's own sessions in it
   */
  public record ProcessInfo(
      String processId,
      String agent,
      boolean raw,
      boolean orphaned,
      @Nullable String owner,
      List<HeldSession> sessions,
      @Nullable Footprint footprint) {}

  public record HeldSession(String agentSessionId, SessionState state) {}

  /** Summed over a process and its living descendants. Memory is known only on Linux. */
  public record Footprint(long pid, long cpuMillis, long memoryBytes, long uptimeMillis) {}
}
