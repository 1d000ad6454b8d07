package dev.stayline.cli.rooms;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.stayline.cli.common.ClientCommand;
import dev.stayline.cli.common.Io;
import dev.stayline.cli.display.Times;
import dev.stayline.cli.records.ExportCommand;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.RoomOperations;
import dev.stayline.protocol.operation.RoomOperations.CreateRoom;
import dev.stayline.protocol.operation.RoomOperations.GrantAccess;
import dev.stayline.protocol.operation.RoomOperations.IssuedGrant;
import dev.stayline.protocol.operation.RoomOperations.ListRooms;
import dev.stayline.protocol.operation.RoomOperations.RevokeGrant;
import dev.stayline.protocol.operation.RoomOperations.RoomDetail;
import dev.stayline.protocol.operation.RoomOperations.RoomList;
import dev.stayline.protocol.operation.RoomOperations.RoomRef;
import dev.stayline.protocol.operation.RoomOperations.RoomRole;
import dev.stayline.protocol.operation.RoomOperations.RoomSummary;
import dev.stayline.protocol.operation.RoomOperations.ShowRoom;
import dev.stayline.protocol.operation.RoomOperations.Visit;
import dev.stayline.protocol.text.Excerpt;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "room",
    description = "List the live rooms, in which people talk and share screens.",
    subcommands = {
      RoomCommand.Create.class,
      RoomCommand.Show.class,
      RoomCommand.Grant.class,
      RoomCommand.Revoke.class,
      RoomCommand.Close.class,
      RoomCommand.Export.class,
      RoomTrialCommand.Test.class,
      RoomTrialCommand.Load.class,
      RoomServiceCommand.class,
      RoomRelayCommand.class
    })
public final class RoomCommand extends ClientCommand {
  @Override
  public Integer call() {
    RoomList list = ask(RoomOperations.LIST, new ListRooms(null));
    if (json || list.rooms().isEmpty()) {
      return report(list, "No rooms. Open one in the web app, or with `stayline room create`.");
    }
    io.table(
        List.of("ROOM", "STATE", "PRESENT", "OPENED", "SESSION", "TITLE"),
        list.rooms().stream()
            .map(room ->
                List.of(
                    room.roomId(),
                    room.open() ? "open" : "closed",
                    Integer.toString(room.present()),
                    Times.local(room.createdAt()),
                    Objects.toString(room.sessionId(), ""),
                    room.title())));
    return DONE;
  }

  public static void table(Io io, List<Visit> visits) {
    if (!visits.isEmpty()) {
      io.table(
          List.of("NAME", "ROLE", "KEY", "GRANT", "GIVEN BY", "JOINED", "LEFT", "PUBLISHED"),
          visits.stream()
              .sorted(Comparator.comparingLong(Visit::member))
              .map(visit ->
                  List.of(
                      visit.name(),
                      visit.role().toString(),
                      Excerpt.of(visit.key(), 12),
                      Long.toString(visit.grantId()),
                      visit.grantedBy(),
                      Times.local(visit.joinedAt()),
                      visit.leftAt() == null
                          ? ""
                          : Times.local(visit.leftAt())
                              + ("left".equals(visit.leftBecause())
                                  ? ""
                                  : " (" + visit.leftBecause() + ")"),
                      visit.tracks().stream()
                          .map(track ->
                              track.name()
                                  + (track.objects() == 0
                                      ? ""
                                      : " (%,d objects)".formatted(track.objects())))
                          .collect(joining(", ")))));
    }
  }

  @Command(name = "create", description = "Open a room, and print its id.")
  static final class Create extends ClientCommand {
    @Parameters(arity = "0..1", paramLabel = "TITLE", description = "What to call it.")
    @Nullable String title;

    @Option(
        names = {"-s", "--session"},
        paramLabel = "SESSION",
        description = "Make it that session's room.")
    @Nullable String session;

    @Override
    public Integer call() {
      RoomSummary room =
          once(
              RoomOperations.CREATE,
              new CreateRoom(title, session == null ? null : session(session).sessionId()));
      return report(room, room.roomId());
    }
  }

  /** A command about one room. */
  abstract static class OnRoom extends ClientCommand {
    @Parameters(
        index = "0",
        paramLabel = "ROOM",
        description = "A room's id, or its first characters. `stayline room` lists them.")
    String given = "";

    /** An id that is not listed goes as it is, since the list leaves out old closed rooms. */
    final String roomId() {
      List<String> matches =
          ask(RoomOperations.LIST, new ListRooms(null)).rooms().stream()
              .map(RoomSummary::roomId)
              .filter(id -> !given.isEmpty() && id.startsWith(given))
              .limit(5)
              .toList();
      if (matches.size() > 1) {
        throw new WrongUse(
            "'%s' matches several rooms: %s".formatted(given, String.join(", ", matches)));
      }
      return matches.isEmpty() ? given : matches.getFirst();
    }
  }

  @Command(name = "show", description = "Say who is present.")
  static final class Show extends OnRoom {
    @Override
    public Integer call() {
      RoomDetail detail = ask(RoomOperations.SHOW, new ShowRoom(roomId(), null));
      report(
          detail,
          "%s: %s, with %d records."
              .formatted(
                  detail.room().title(),
                  detail.room().open() ? detail.present().size() + " present" : "closed",
                  detail.records()));
      table(io, json ? List.of() : detail.present());
      return DONE;
    }
  }

  @Command(
      name = "grant",
      description = "Let the holder of a key into a room, and print the grant.")
  static final class Grant extends OnRoom {
    @Parameters(
        index = "1",
        paramLabel = "KEY",
        description = "An Ed25519 public key: 64 hexadecimal digits.")
    String key = "";

    @Option(
        names = "--name",
        paramLabel = "NAME",
        description = "What the record calls its holder. Default: this device's name.")
    @Nullable String name;

    @Option(
        names = "--role",
        paramLabel = "ROLE",
        description = "publisher or viewer. Default: the most that this device may give.")
    @Nullable RoomRole role;

    @Option(
        names = "--for",
        paramLabel = "TIME",
        description = "How long it lasts, such as 30m or 7d. Default: 12h.")
    @Nullable String time;

    @Override
    public Integer call() {
      Long seconds =
          time == null
              ? null
              : Limit.parseTime(time)
                      .orElseThrow(() -> new WrongUse("--for takes a time, such as 30m or 7d"))
                  / 1000;
      IssuedGrant grant =
          once(RoomOperations.GRANT, new GrantAccess(roomId(), key, role, name, seconds));
      return report(grant, grant.grant());
    }
  }

  @Command(name = "revoke", description = "Revoke a grant, and disconnect whoever joined with it.")
  static final class Revoke extends OnRoom {
    @Parameters(
        index = "1",
        paramLabel = "GRANT",
        description = "Its number, as `stayline room show` lists it.")
    long grant;

    @Override
    public Integer call() {
      return report(ask(RoomOperations.REVOKE, new RevokeGrant(roomId(), grant)), "Revoked.");
    }
  }

  @Command(name = "close", description = "Disconnect everybody, and end the room's record.")
  static final class Close extends OnRoom {
    @Override
    public Integer call() {
      return report(ask(RoomOperations.CLOSE, new RoomRef(roomId())), "Closed.");
    }
  }

  @Command(
      name = "export",
      description = "Write a room's signed record, which `stayline verify` checks.")
  static final class Export extends OnRoom {
    @Option(
        names = {"-o", "--output"},
        paramLabel = "FILE",
        description = "Default: standard output.")
    @Nullable Path output;

    @Override
    public Integer call() throws IOException {
      String record =
          requireNonNull(ask(RoomOperations.SHOW, new ShowRoom(roomId(), true)).record());
      if (output == null) {
        io.content(record);
        return DONE;
      }
      ExportCommand.requireFilePath(output);
      PrivateFile.write(output, record);
      return report(Json.object().put("file", output.toString()), "Wrote " + output + ".");
    }
  }
}
