package dev.stayline.feature.workspace;

import static java.util.Objects.requireNonNullElseGet;

import dev.stayline.core.access.Device;
import dev.stayline.core.connection.Pipe;
import dev.stayline.ground.config.Limit;
import dev.stayline.ground.config.Limits;
import dev.stayline.ground.disk.PrivateFile;
import dev.stayline.ground.disk.Trees;
import dev.stayline.protocol.ErrorCode;
import dev.stayline.protocol.Ids;
import dev.stayline.protocol.StaylineException;
import dev.stayline.protocol.json.Json;
import dev.stayline.protocol.operation.None;
import dev.stayline.protocol.operation.TransferOperations.BeginUpload;
import dev.stayline.protocol.operation.TransferOperations.SendUpload;
import dev.stayline.protocol.operation.TransferOperations.UploadState;
import dev.stayline.protocol.operation.WorkspaceOperations.FileStat;
import dev.stayline.protocol.proof.Chain;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;

/**
 * Uploads under way. Each is a description and a partial file in the home, so it outlives its
 * connection and the gateway, and the workspace sees nothing of it until it is whole. Every method
 * blocks.
 */
public final class Uploads {
  private static final Duration ABANDONED_AFTER = Duration.ofDays(1);
  private static final int OPEN_PER_DEVICE = 64;

  /** What was announced. It is a stored format. */
  record Plan(
      String deviceId,
      String root,
      String path,
      long size,
      @Nullable String sha256,
      FileWrites.Expectation expected,
      boolean executable) {}

  /** Whoever is working on an upload. A newer one ends a sender, whose connection may be dead. */
  private record Holder(@Nullable Pipe pipe, CountDownLatch done) {}

  private final Path folder;
  private final Limits limits;
  private final Map<String, Holder> holders = new ConcurrentHashMap<>();

  public Uploads(Path folder, Limits limits) {
    this.folder = folder;
    this.limits = limits;
  }

  public UploadState begin(Workspace workspace, BeginUpload request, Device device)
      throws IOException, InterruptedException {
    long size = request.size();
    if (size > limits.bytes(Limit.UPLOAD)) {
      throw ErrorCode.TOO_LARGE.because(
          "An upload may have up to %,d bytes (the limit upload)", limits.bytes(Limit.UPLOAD));
    }
    Plan plan =
        new Plan(
            device.id(),
            workspace.root(),
            request.path(),
            size,
            request.sha256(),
            FileWrites.Expectation.of(request.version(), request.overwrite()),
            Boolean.TRUE.equals(request.executable()));

    // With no checksum, nothing would show that two parts are of one file.
    String id =
        Chain.hash(
                Json.MAPPER.writeValueAsString(
                    List.of(
                        device.id(),
                        plan.root(),
                        plan.path(),
                        size,
                        requireNonNullElseGet(plan.sha256(), Ids::next))))
            .substring(0, 32);
    try (ResolvedPath resolved = workspace.locate(request.path())) {
      FileWrites.requireFileName(request.path());
      workspace.requireWritable(resolved.relative());
      if (plan.sha256() != null
          && resolved.exists()
          && resolved.file().attributes().size() == size
          && Chain.hash(resolved.file().path()).equals(plan.sha256())) {
        return new UploadState(id, size, true);
      }
      FileWrites.check(workspace, resolved, plan.expected());
    }
    makeRoom(device, id);
    try (var _ = hold(id, null)) {
      PrivateFile.write(planOf(id), Json.MAPPER.writeValueAsString(plan));
      Files.write(partOf(id), new byte[0], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
      long arrived = Files.size(partOf(id));
      if (size - arrived > folder.toFile().getUsableSpace()) {
        throw ErrorCode.ENOSPC.because(
            "The disk of the gateway's home has no room for %,d more bytes", size - arrived);
      }
      return new UploadState(id, arrived, false);
    }
  }

  private void makeRoom(Device device, String forId) throws IOException {
    int open = 0;
    for (Path file : Trees.children(Files.createDirectories(folder))) {
      String id = file.getFileName().toString().replaceFirst("\\.json$", "");
      if (file.equals(planOf(id)) && !id.equals(forId)) {
        long touched = Math.max(file.toFile().lastModified(), partOf(id).toFile().lastModified());
        if (touched < System.currentTimeMillis() - ABANDONED_AFTER.toMillis()
            && !holders.containsKey(id)) {
          discard(id);
        } else if (read(id).filter(plan -> plan.deviceId().equals(device.id())).isPresent()) {
          open++;
        }
      }
    }
    if (open >= OPEN_PER_DEVICE) {
      throw ErrorCode.QUEUE_FULL.because(
          "This device has %d unfinished uploads. Finish or abort them, or wait a day", open);
    }
  }

  /** Appends what comes through the pipe until the file is whole, or nothing more comes. */
  public None receive(Workspace workspace, SendUpload request, Device device, TransferPipe flow)
      throws IOException, InterruptedException {
    String id = request.transferId();
    Plan plan = plan(id, workspace, device);
    try (var _ = hold(id, flow.pipe())) {
      try (FileChannel part = FileChannel.open(partOf(id), StandardOpenOption.WRITE)) {
        if (request.offset() > part.size()) {
          throw ErrorCode.INVALID_PARAMS.because(
              "Only %d bytes of this upload have arrived, so it cannot go on from %d",
              part.size(), request.offset());
        }
        part.truncate(request.offset()).position(request.offset());
        flow.open(None.NONE);
        while (part.position() < plan.size()) {
          ByteBuffer bytes = flow.take();
          if (bytes.remaining() > plan.size() - part.position()) {
            throw ErrorCode.TOO_LARGE.because(
                "More came than the %d bytes that were announced", plan.size());
          }
          while (bytes.hasRemaining()) {
            part.write(bytes);
          }
        }
        return None.NONE;
      } catch (StaylineException | IOException e) {
        if (plan.sha256() == null) {
          discard(id); // Nobody can go on with it.
        }
        throw e;
      }
    }
  }

  /** The checksum is of what is on disk, so it also catches what a power cut tore. */
  public FileStat finish(Workspace workspace, String id, Device device)
      throws IOException, InterruptedException {
    Plan plan = plan(id, workspace, device);
    try (var _ = hold(id, null)) {
      Path part = partOf(id);
      if (Files.size(part) != plan.size()) {
        throw ErrorCode.INVALID_REQUEST.because(
            "Only %d of this upload's %d bytes have arrived", Files.size(part), plan.size());
      }
      String sha256 = Chain.hash(part);
      if (plan.sha256() != null && !plan.sha256().equals(sha256)) {
        discard(id);
        throw ErrorCode.CHECKSUM_MISMATCH.because(
            "What arrived has the SHA-256 %s, and was thrown away. Did the file change while it was sent?",
            sha256);
      }
      try (FileChannel whole = FileChannel.open(part)) {
        whole.force(true);
      }
      if (plan.executable()) {
        int mode = (Integer) Files.getAttribute(part, "unix:mode");
        Files.setAttribute(part, "unix:mode", mode | ((mode & 0444) >> 2));
      }
      FileStat written = FileWrites.move(workspace, plan.path(), plan.expected(), part, sha256);
      discard(id);
      return written;
    }
  }

  public None abort(Workspace workspace, String id, Device device)
      throws IOException, InterruptedException {
    plan(id, workspace, device);
    try (var _ = hold(id, null)) {
      discard(id);
      return None.NONE;
    }
  }

  /** Waits until nobody else works on an upload. Closing the result lets the next one in. */
  private Closeable hold(String id, @Nullable Pipe pipe) throws InterruptedException {
    Holder mine = new Holder(pipe, new CountDownLatch(1));
    for (Holder other; (other = holders.putIfAbsent(id, mine)) != null; other.done().await()) {
      if (other.pipe() != null) {
        other
            .pipe()
            .close(
                ErrorCode.CANCELLED
                    .because("A later request has taken this upload over")
                    .failure());
      }
    }
    return () -> {
      holders.remove(id);
      mine.done().countDown();
    };
  }

  private Plan plan(String id, Workspace workspace, Device device) throws IOException {
    return (id.matches("[0-9a-f]{32}") ? read(id) : Optional.<Plan>empty())
        .filter(plan -> plan.deviceId().equals(device.id()) && plan.root().equals(workspace.root()))
        .orElseThrow(() ->
            ErrorCode.NOT_FOUND.because(
                "This device has no such upload under way here; call transfer.begin to resume or restart it"));
  }

  private Optional<Plan> read(String id) throws IOException {
    try {
      return Optional.of(Json.MAPPER.readValue(Files.readAllBytes(planOf(id)), Plan.class));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private void discard(String id) throws IOException {
    Files.deleteIfExists(partOf(id));
    Files.deleteIfExists(planOf(id));
  }

  private Path planOf(String id) {
    return folder.resolve(id + ".json");
  }

  private Path partOf(String id) {
    return folder.resolve(id + ".part");
  }
}
