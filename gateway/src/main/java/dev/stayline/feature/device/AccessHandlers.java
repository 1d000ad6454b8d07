package dev.stayline.feature.device;

import static java.util.Objects.requireNonNullElse;

import dev.stayline.core.Core;
import dev.stayline.core.Declarations;
import dev.stayline.core.access.Devices;
import dev.stayline.core.access.TokenIssuer;
import dev.stayline.core.access.TokenRenewal;
import dev.stayline.core.catalogue.Call;
import dev.stayline.core.catalogue.Catalogue;
import dev.stayline.ground.store.AuditRecord;
import dev.stayline.ground.store.StoredSession;
import dev.stayline.protocol.AccessLink;
import dev.stayline.protocol.Role;
import dev.stayline.protocol.operation.AccessOperations;
import dev.stayline.protocol.operation.AccessOperations.AuditEntry;
import dev.stayline.protocol.operation.AccessOperations.AuditPage;
import dev.stayline.protocol.operation.AccessOperations.CreateShare;
import dev.stayline.protocol.operation.AccessOperations.DeviceInfo;
import dev.stayline.protocol.operation.AccessOperations.DeviceList;
import dev.stayline.protocol.operation.AccessOperations.ReadAudit;
import dev.stayline.protocol.operation.AccessOperations.ShareLink;
import dev.stayline.protocol.operation.GatewayOperations;
import dev.stayline.protocol.text.OneLine;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The handlers of the operations on devices, share links and the audit trail. */
public record AccessHandlers(Core core, Links links) {
  public static final Declarations DECLARATIONS = Declarations.of(AccessOperations.class);

  private static final int DEFAULT_PAGE = 100;
  private static final int MAX_PAGE = 1000;

  public static void install(Core core, Links links) {
    new AccessHandlers(core, links).addTo(core.catalogue(), core.devices());
  }

  /** These need sessions, which a room service does not have. */
  public static void installShareLinks(Core core, Links links) {
    core.catalogue().add(AccessOperations.SHARE, new AccessHandlers(core, links)::share);
  }

  private void addTo(Catalogue catalogue, Devices devices) {
    catalogue.add(
        GatewayOperations.CREATE_TOKEN,
        (in, call) ->
            new TokenIssuer(devices)
                .createToken(in.name(), requireNonNullElse(in.role(), Role.OWNER), call.device()));
    catalogue.add(
        AccessOperations.CREATE_PAIRING,
        (in, call) ->
            core.pairings()
                .create(
                    requireNonNullElse(in.role(), Role.DRIVER),
                    call.device(),
                    links.to(AccessLink.Purpose.PAIR, Boolean.TRUE.equals(in.sameMachine()))));
    catalogue.addImmediate(
        AccessOperations.PAIRING, (in, _) -> core.pairings().progressOf(in.pairingId()));
    catalogue.add(AccessOperations.REDEEM, (in, call) -> core.pairings().redeem(in, call.device()));
    catalogue.addImmediate(
        AccessOperations.DEVICES,
        (in, _) -> list(device -> device.active() || Boolean.TRUE.equals(in.all())));
    catalogue.add(
        AccessOperations.REVOKE,
        (in, call) ->
            core.revocations().revoke(in, call.device(), core.connections()::connectionsOf));
    catalogue.add(
        AccessOperations.REINSTATE,
        (in, call) ->
            devices
                .reinstate(in.deviceId(), call.device())
                .thenApply(_ -> list(device -> device.deviceId().equals(in.deviceId()))));
    catalogue.add(
        AccessOperations.RENEW, (in, call) -> new TokenRenewal(devices).renew(in, call.device()));
    catalogue.add(AccessOperations.LEAVE, (_, call) -> devices.leave(call.device()));
    catalogue.add(AccessOperations.AUDIT, (in, _) -> core.read(() -> audit(in)));
  }

  private DeviceList list(Predicate<DeviceInfo> wanted) {
    return new DeviceList(
        core.devices().list(core.connections()::connectionsOf).stream().filter(wanted).toList());
  }

  private CompletableFuture<ShareLink> share(CreateShare request, Call call) {
    String id = request.sessionId();
    return core.read(() -> core.store().session(id).orElseThrow(() -> StoredSession.notFound(id)))
        .thenCompose(_ ->
            new TokenIssuer(core.devices())
                .share(request, call.device(), links.to(AccessLink.Purpose.SHARE, false)))
        .thenApplyAsync(
            link -> {
              // A deletion that came in between did not yet know of this link.
              if (core.store().session(id).isEmpty()) {
                core.devices().sessionDeleted(id);
                throw StoredSession.notFound(id);
              }
              return link;
            },
            core.readers());
  }

  private AuditPage audit(ReadAudit request) {
    int limit = Math.clamp(requireNonNullElse(request.limit(), DEFAULT_PAGE), 1, MAX_PAGE);
    List<AuditRecord.Numbered> found =
        core.store()
            .audit(
                requireNonNullElse(request.before(), Long.MAX_VALUE),
                request.sessionId(),
                limit + 1);
    return new AuditPage(
        found.stream().limit(limit).map(this::entry).toList(), found.size() > limit);
  }

  private AuditEntry entry(AuditRecord.Numbered numbered) {
    AuditRecord record = numbered.record();
    return new AuditEntry(
        numbered.id(),
        record.at().toString(),
        record.action(),
        record.by(),
        core.devices().nameOf(record.by()),
        record.address(),
        record.deviceId(),
        record.sessionId(),
        OneLine.of(record.detail()));
  }
}
