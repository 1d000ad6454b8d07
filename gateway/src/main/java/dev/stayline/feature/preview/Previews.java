package dev.stayline.feature.preview;

import static java.util.Objects.requireNonNull;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.Device;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.feature.preview.PreviewOperations.OpenPreview;
import dev.stayline.feature.preview.PreviewOperations.PreviewLink;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.HomeEntry;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.SessionOperations.SessionRef;
import java.io.IOException;
import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/**
 * The previews that this host serves. Each keeps its port and its sign-ins through a restart.
 * Thread-safe.
 */
public final class Previews {
  public static final Declarations DECLARATIONS =
      Declarations.of(PreviewOperations.class).withSettings("previews", PreviewSettings::read);

  private static final Logger LOG = System.getLogger(Previews.class.getName());
  private static final Duration KEPT_UNOPENED = Duration.ofDays(7);
  private static final int ATTEMPTS = 200;

  /** Where browsers come in, beside the gateway's own port. */
  public interface Entrance {
    /** Blocks. */
    Door open(Preview preview) throws IOException;
  }

  /** A preview's port, and the connections to it. */
  public interface Door {
    /**
     * Returns its origin for a browser that knows the gateway as {@code host}, by default as links
     * do. Blocks.
     */
    String originFor(@Nullable String host) throws IOException;

    boolean isInUse();

    void expel(String deviceId);

    void close();
  }

  private final Core core;
  private final Entrance entrance;
  private final PreviewSettings settings;
  private final Path file;

  /** Changed only while this is held. */
  private final Map<Preview, Door> open = new ConcurrentHashMap<>();

  private Previews(Core core, Entrance entrance) {
    this.core = core;
    this.entrance = entrance;
    settings = core.config().settings(PreviewSettings.class);
    file = core.home().path(HomeEntry.PREVIEWS);
  }

  /** A gateway with no port of its own has no entrance, and so only tunnels. */
  public static void install(Core core, @Nullable Entrance entrance) {
    Catalogue catalogue = core.catalogue();
    SessionPorts ports = core.lifetime().own(new SessionPorts(core));
    catalogue.add(PreviewOperations.LIST, (in, call) -> ports.list(in.sessionId(), call.device()));
    catalogue.add(PreviewOperations.CONNECT, ports::connect);
    if (entrance == null) {
      return;
    }
    Previews previews = new Previews(core, entrance);
    catalogue.add(PreviewOperations.OPEN, previews::open);
    catalogue.add(
        PreviewOperations.CLOSE,
        (in, call) ->
            core.work()
                .change(
                    call,
                    "the previews",
                    () ->
                        previews.close(kept ->
                            kept.sessionId().equals(in.sessionId()) && kept.port() == in.port())));
    core.devices()
        .onEnd((deviceId, _) -> previews.open.values().forEach(door -> door.expel(deviceId)));
    core.feeds()
        .onDeletion(
            sessionId -> previews.closeInBackground(kept -> kept.sessionId().equals(sessionId)));
    core.every(3600, () -> previews.closeInBackground(Previews::isStale));
    core.lifetime().onceListening(previews::reopen);
  }

  private static boolean isStale(Preview.Kept kept) {
    return System.currentTimeMillis() - kept.openedMillis() > KEPT_UNOPENED.toMillis();
  }

  private synchronized void reopen() {
    try {
      for (Preview.Kept kept :
          Files.exists(file)
              ? Json.MAPPER.readValue(Files.readAllBytes(file), Preview.Kept[].class)
              : new Preview.Kept[0]) {
        if (!isStale(kept)
            && core.store().session(kept.sessionId()).isPresent()
            && tryToOpen(kept).isEmpty()) {
          LOG.log(
              Level.WARNING,
              "A preview has lost its port, {0}, and must be opened again",
              "" + kept.doorPort());
        }
      }
    } catch (IOException | JacksonException e) {
      LOG.log(Level.WARNING, "{0} cannot be read, so previews must be opened again", file);
    }
  }

  private Optional<Preview> tryToOpen(Preview.Kept kept) {
    Preview preview = new Preview(core, kept);
    try {
      open.put(preview, entrance.open(preview));
      return Optional.of(preview);
    } catch (IOException taken) {
      return Optional.empty();
    }
  }

  private CompletableFuture<PreviewLink> open(OpenPreview request, Call call) {
    return core.catalogue()
        .call(
            PreviewOperations.LIST,
            () -> new SessionRef(request.sessionId()),
            new Call(call.device(), null))
        .thenCompose(listed ->
            core.work()
                .change(
                    call,
                    "the previews",
                    () -> {
                      PreviewLink link =
                          admit(
                              request,
                              listed.ports().stream()
                                  .anyMatch(each -> each.port() == request.port()),
                              call.device());
                      core.journal()
                          .write(
                              call.device()
                                  .audit(
                                      "preview.opened",
                                      null,
                                      request.sessionId(),
                                      "port " + request.port()))
                          .join();
                      return link;
                    }));
  }

  /** One that exists can be opened while its server is down, and says so itself. */
  private synchronized PreviewLink admit(OpenPreview request, boolean listening, Device device)
      throws IOException {
    Preview preview =
        open.keySet().stream()
            .filter(each ->
                each.kept().sessionId().equals(request.sessionId())
                    && each.port() == request.port())
            .findFirst()
            .or(() -> listening ? Optional.of(create(request)) : Optional.empty())
            .orElseThrow(() -> SessionPorts.nothingAt(request.port()));
    String ticket = preview.admit(device);
    save();
    String origin =
        settings.url() == null
            ? requireNonNull(open.get(preview)).originFor(request.host())
            : settings.url().replace(PreviewSettings.PORT, "" + preview.doorPort());
    return new PreviewLink(origin + Preview.TICKET_PATH + ticket);
  }

  /** At random, so that it seldom gets an origin in which an earlier page has left something. */
  private Preview create(OpenPreview request) {
    int limit =
        Math.min(
            core.limits().amount(Limit.PREVIEWS), settings.lastPort() - settings.firstPort() + 1);
    if (open.size() >= limit) {
      Preview oldest =
          open.entrySet().stream()
              .filter(each -> !each.getValue().isInUse())
              .map(Map.Entry::getKey)
              .min(Comparator.comparingLong(each -> each.kept().openedMillis()))
              .orElseThrow(() ->
                  ErrorCode.QUEUE_FULL.because(
                      "This host is at its limit previews, %d, and a browser shows each. Leave one, and try again",
                      limit));
      requireNonNull(open.remove(oldest)).close();
    }
    List<Integer> ports =
        new ArrayList<>(
            IntStream.rangeClosed(settings.firstPort(), settings.lastPort())
                .filter(port -> port != 10_080)
                .boxed()
                .toList()); // Browsers refuse that one.
    Collections.shuffle(ports);
    for (int port : ports.subList(0, Math.min(ATTEMPTS, ports.size()))) {
      Optional<Preview> opened =
          tryToOpen(
              new Preview.Kept(
                  request.sessionId(), request.port(), port, Preview.newSecret(), 0, List.of()));
      if (opened.isPresent()) {
        return opened.get();
      }
    }
    throw ErrorCode.QUEUE_FULL.because(
        "No port from %d to %d is free for a preview. Close one, or widen ports under [previews]",
        settings.firstPort(), settings.lastPort());
  }

  private void closeInBackground(Predicate<Preview.Kept> which) {
    var _ = core.work().jobs().run("previews", "the previews", null, () -> close(which));
  }

  private synchronized None close(Predicate<Preview.Kept> which) throws IOException {
    List<Preview> closing =
        open.keySet().stream().filter(preview -> which.test(preview.kept())).toList();
    closing.forEach(preview -> requireNonNull(open.remove(preview)).close());
    if (!closing.isEmpty()) {
      save();
    }
    return None.NONE;
  }

  private void save() throws IOException {
    PrivateFile.write(
        file, Json.MAPPER.writeValueAsString(open.keySet().stream().map(Preview::kept).toList()));
  }
}
