package dev.stayline.cli.dev;

import dev.stayline.client.Endpoint;
import dev.stayline.door.mcp.DevTools;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.Binder;
import dev.stayline.protocol.operation.DevOperations;
import dev.stayline.protocol.operation.DevOperations.DevStack;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.Operation;
import dev.stayline.protocol.operation.ProofOperations;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.text.Excerpt;
import dev.stayline.room.record.RoomKey;
import dev.stayline.room.synthetic.RoomTrial;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What {@code stayline dev --control} and the MCP toolset {@code dev} can do. Calls run one at a
 * time, in order.
 */
public final class DevControl implements DevTools, AutoCloseable {
  private interface Task<I, O> {
    O run(RoomServiceConnection service, I input);
  }

  private interface Handler {
    Record run(ObjectNode arguments) throws IOException;
  }

  private record Started(StackProcesses stack, DevStack description) {}

  private final List<String> program;
  private final Connector connector;
  private final Function<String, Endpoint> services;
  private final SortedMap<String, Handler> handlers = new TreeMap<>();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Thread.ofPlatform().name("devControl").daemon().factory());
  private SyntheticMembers troupe = new SyntheticMembers();
  private @Nullable Started started;

  /**
   * Starts nothing yet.
   *
   * @param program the command that runs {@code stayline} for the stack
   * @param services says what the name of a room service stands for, and connects to nothing
   */
  public DevControl(
      List<String> program, Connector connector, Function<String, Endpoint> services) {
    this.program = program;
    this.connector = connector.onlyLocal();
    this.services = services;
    handlers.put(
        DevOperations.START.name(),
        arguments -> start(Binder.bind(DevOperations.START, arguments)));
    handlers.put(
        DevOperations.STOP.name(), arguments -> stop(Binder.bind(DevOperations.STOP, arguments)));
    add(DevOperations.JOIN, (service, in) -> troupe.join(service, in));
    add(DevOperations.LEAVE, (service, in) -> troupe.leave(service, in));
    add(DevOperations.TEST, (service, in) -> RoomTrial.run(service, RoomTrial.Plan.of(in)));
    add(RoomOperations.GRANT, this::grant);
    List.of(
            RoomOperations.CREATE,
            RoomOperations.LIST,
            RoomOperations.SHOW,
            RoomOperations.REVOKE,
            RoomOperations.ROTATE,
            RoomOperations.CLOSE,
            RoomOperations.VERIFY)
        .forEach(this::passOn);
  }

  private <I extends Record, O extends Record> void passOn(Operation<I, O> operation) {
    add(operation, (service, in) -> service.call(operation, in));
  }

  private <I extends Record, O extends Record> void add(
      Operation<I, O> operation, Task<I, O> task) {
    handlers.put(
        operation.name(),
        arguments -> {
          JsonNode named = arguments.remove(SERVICE);
          if (operation.equals(RoomOperations.GRANT) && !arguments.hasNonNull("key")) {
            arguments.put("key", RoomKey.forDevelopment(nameIn(arguments)).publicKey().hex());
          }
          I input = Binder.bind(operation, arguments);
          try (RoomServiceConnection service =
              new RoomServiceConnection(
                  named == null || named.isNull()
                      ? ownService()
                      : services.apply(named.asString("")),
                  connector)) {
            return task.run(service, input);
          }
        });
  }

  private static String nameIn(JsonNode arguments) {
    return Optional.ofNullable(Json.text(arguments, "name"))
        .orElseThrow(() ->
            ErrorCode.INVALID_PARAMS.because(
                "room.grant needs a 'name', which gives the development key"));
  }

  @Override
  public CompletableFuture<JsonNode> call(String operation, ObjectNode arguments) {
    return CompletableFuture.supplyAsync(
        () -> {
          Handler handler = handlers.get(operation);
          if (handler == null) {
            throw ErrorCode.UNKNOWN_METHOD.because(
                "There is no operation '%s' here; there are %s",
                Excerpt.of(operation, 64), String.join(", ", handlers.keySet()));
          }
          try {
            return Json.tree(handler.run(arguments.deepCopy()));
          } catch (IOException e) {
            throw ErrorCode.EIO.because("%s", e.getMessage());
          }
        },
        thread);
  }

  private IssuedGrant grant(RoomServiceConnection service, GrantAccess request) {
    IssuedGrant grant = service.call(RoomOperations.GRANT, request);
    troupe.keep(request.roomId(), grant);
    return grant;
  }

  private Endpoint ownService() {
    if (started == null) {
      throw ErrorCode.NO_STACK.because("No development stack is running; dev.start starts one");
    }
    return new Endpoint.Local(started.stack().home());
  }

  private DevStack start(None none) throws IOException {
    if (started != null && !started.stack().isRunning()) {
      stop(none);
    }
    if (started == null) {
      StackProcesses stack = StackProcesses.start(program);
      try (RoomServiceConnection service =
          new RoomServiceConnection(new Endpoint.Local(stack.home()), connector)) {
        started =
            new Started(
                stack,
                new DevStack(
                    service
                        .call(RoomOperations.CREATE, new CreateRoom("Development", null))
                        .roomId(),
                    stack.service().url(),
                    stack.relay().url(),
                    stack.home().folder().toString(),
                    service.call(ProofOperations.KEY, none).publicKey(),
                    stack.service().process().pid(),
                    stack.relay().process().pid()));
      } catch (StaylineException e) {
        stack.close();
        throw e;
      }
    }
    return started.description();
  }

  private None stop(None none) throws IOException {
    troupe.close();
    troupe = new SyntheticMembers();
    Started running = started;
    started = null;
    if (running != null) {
      running.stack().close();
    }
    return none;
  }

  /** Waits for the calls so far, and stops the stack. */
  @Override
  public void close() {
    call(DevOperations.STOP.name(), Json.object()).thenRun(() -> troupe.close()).join();
    thread.shutdown();
  }
}
